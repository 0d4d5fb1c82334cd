package roots

import (
	"lull/analyze/internal/ledger"
	"lull/analyze/stats"
)

// withMargins tells how far each root may be off by how much its share differs among the batches of windows.
func withMargins(all []*Root) []*Root {
	var whole ledger.Batches
	for _, root := range all {
		whole.Add(&root.batches, 1)
	}
	for _, root := range all {
		root.Margin = stats.PartMargin(root.batches[:], whole[:])
	}
	return all
}
