package ledger_test

import (
	"testing"

	"lull/analyze/cause"
	"lull/test/scene"
)

func TestMissingTimeIsUnknown(t *testing.T) {
	scene.WantShares(t, scene.Explain(t, scene.Reader{Spare: 40 * scene.MS}.Scene()), scene.Shares{cause.Copy: 0.6, cause.Unknown: 0.4})
}
