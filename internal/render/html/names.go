package html

import (
	"cmp"
	"regexp"
	"strings"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/text/plain"
)

// names numbers the texts that the scripts share. A root's number stands for it all over the page.
type names struct {
	ids, rootIDs map[string]int
	list         []string
	// colors is by a root's number, and shades counts the roots of each cause.
	colors map[int]string
	shades map[cause.Cause]int
}

func newNames() *names {
	return &names{ids: map[string]int{}, rootIDs: map[string]int{}, colors: map[int]string{}, shades: map[cause.Cause]int{}}
}

func (n *names) id(text string) int {
	id, known := n.ids[text]
	if !known {
		id = len(n.list)
		n.ids[text], n.list = id, append(n.list, plain.Text(text))
	}
	return id
}

// root returns the number of a root. The first to come with a key gives it its name.
func (n *names) root(root analyze.Root) int {
	key := cmp.Or(root.Key, root.Text)
	id, known := n.rootIDs[key]
	if !known {
		id = len(n.list)
		n.rootIDs[key], n.list, n.colors[id] = id, append(n.list, rootName(root)), shade(root.Cause, n.shades[root.Cause])
		n.shades[root.Cause]++
		for _, part := range root.Joins {
			n.rootIDs[part] = id
		}
	}
	return id
}

// rootOf returns the number of a stack's root. One that was too small for any report is named after the stack.
func (n *names) rootOf(stack analyze.StackTime) int {
	if id, known := n.rootIDs[stack.Root]; known {
		return id
	}
	tasks, _ := pathOf(stack)
	root := analyze.Root{Key: stack.Root, Cause: stack.Cause, Chain: tasks}
	if stack.End != nil {
		root.Cause = stack.End.Cause
	}
	root.Text = strings.TrimPrefix(strings.Join(tasks, " -> ")+": "+root.Cause.Meaning(), ": ")
	return n.root(root)
}

var afterFirstClause = regexp.MustCompile(`(?s)(?:[,;.] | \().*`)

// brief parts a root's text into its tasks and what the last did. It leaves out the figures, which hold for no other window.
func brief(root analyze.Root) (who, what string) {
	if what = root.Text; len(root.Chain) > 0 {
		who, what, _ = strings.Cut(root.Text, ": ")
	}
	if root.Queued > 0 {
		return who, "requests queue"
	}
	// A cause's own words may hold a comma.
	rest := strings.TrimPrefix(what, root.Cause.Meaning())
	return who, what[:len(what)-len(rest)] + afterFirstClause.ReplaceAllString(rest, "")
}

func rootName(root analyze.Root) string {
	who, what := brief(root)
	if root.Frame != "" && root.Queued == 0 && !root.Awaited {
		what += " (at " + root.Frame + ")"
	}
	return plain.Text(strings.TrimPrefix(strings.ReplaceAll(who, " -> ", " → ")+": "+what, ": "))
}
