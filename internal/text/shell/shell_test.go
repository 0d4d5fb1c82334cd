package shell

import (
	"os/exec"
	"testing"
)

func TestAShellReadsQuotedWordsBack(t *testing.T) {
	for _, word := range []string{"", "if=/mnt/a.b", "a b", "it's", "$(echo no)", "*", "~", "a\n", "a;b", `\`} {
		got, err := exec.Command("sh", "-c", `set -- `+Quote(word)+`; printf '%s:%s' $# "$1"`).Output()
		if err != nil || string(got) != "1:"+word {
			t.Errorf("%q came back as %q, %v", word, got, err)
		}
	}
	if got := Quote("if=/mnt/a.b"); got != "if=/mnt/a.b" {
		t.Errorf("a plain word became %s", got)
	}
}
