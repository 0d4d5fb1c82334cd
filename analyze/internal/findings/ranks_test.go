package findings

import (
	"testing"
)

// Equal ranks would leave the order to the names of the files.
func TestRanksDiffer(t *testing.T) {
	for i := 1; i < len(rules); i++ {
		if rules[i].rank <= rules[i-1].rank {
			t.Errorf("rank %d follows %d", rules[i].rank, rules[i-1].rank)
		}
	}
}
