package roots

import (
	"lull/analyze/internal/ledger"
	"lull/analyze/stats"
)

// finish marks the stacks with their roots. It tells how far each root may be off by how much its share differs among the batches of windows.
func finish(all []*Root) []*Root {
	var whole ledger.Batches
	for _, root := range all {
		whole.Add(&root.batches, 1)
		for _, part := range root.Parts() {
			for _, stack := range part.stacks {
				stack.Root = root.Key
			}
		}
	}
	for _, root := range all {
		root.Margin = stats.PartMargin(root.batches[:], whole[:])
	}
	return all
}
