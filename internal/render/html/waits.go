package html

import (
	"cmp"
	"slices"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/text/units"
)

// minWait is the share under which a task or a root is left out of the picture of waits.
const minWait = 0.02

// A wait is a box in the picture of who waits for whom: a task, or at the end of a chain a root.
type wait struct {
	Name string
	// Hop says what the task before this one waited on.
	Hop   string
	Share float64
	// Cause and ID are a root's.
	Cause cause.Cause
	ID    int
	Next  []*wait
}

func (w *wait) Percent() string { return units.Percent(w.Share) }

// to adds a share to the box that follows this one, and makes it if need be.
func (w *wait) to(box wait, share float64) *wait {
	at := slices.IndexFunc(w.Next, func(next *wait) bool { return next.Name == box.Name && next.ID == box.ID })
	if at < 0 {
		at, w.Next = len(w.Next), append(w.Next, &box)
	}
	w.Next[at].Share, w.Next[at].Hop = w.Next[at].Share+share, cmp.Or(w.Next[at].Hop, box.Hop)
	return w.Next[at]
}

// prune drops the small boxes, and puts the largest first. It returns the most tasks in a chain that is left.
func (w *wait) prune() (longest int) {
	w.Next = slices.DeleteFunc(w.Next, func(next *wait) bool { return next.Share < minWait })
	slices.SortStableFunc(w.Next, func(a, b *wait) int { return cmp.Compare(b.Share, a.Share) })
	for _, next := range w.Next {
		if next.Cause == "" {
			longest = max(longest, 1+next.prune())
		}
	}
	return longest
}

// hopWords completes "waits on ...".
var hopWords = map[string]string{"child": "its child", "io": "I/O", "cpu": "a CPU", "fuse": "FUSE", "unknown": ""}

// waitsOf joins the chains of some roots into trees. Each root's share is split among its chains as its time on
// one side is. It returns nil if no task waits for another.
func waitsOf(n *names, roots []analyze.Root, s side) []*wait {
	hops, totals := map[[2]string]string{}, map[string]float64{}
	byKey, ends := map[string]analyze.Root{}, map[string]wait{}
	for _, root := range slices.Backward(roots) {
		if root.Key != "" && root.Share > 0 {
			_, what := brief(root)
			if root.Queued > 0 {
				what += " behind it"
			}
			// A program that shares the disk is on no path, and only ends the root's chain.
			if last := len(root.Hops); last > 0 && root.Hops[last-1] == "disk" {
				what += ", with " + root.Chain[last] + " on the same disk"
			}
			for _, key := range root.Keys() {
				byKey[key], ends[key] = root, wait{Name: what, Cause: root.Cause, ID: n.root(root)}
			}
		}
		for i, hop := range root.Hops {
			if words, known := hopWords[hop]; known {
				hop = words
			}
			hops[[2]string(root.Chain[i:])] = hop
		}
	}
	for _, stack := range s.Profile {
		totals[byKey[stack.Root].Key] += stack.Seconds
	}
	top, whole := &wait{}, grown(roots)
	for _, stack := range s.Profile {
		root, known := byKey[stack.Root]
		tasks, _ := pathOf(stack)
		if !known || len(tasks) == 0 || stack.Seconds <= 0 {
			continue
		}
		box, share := top, root.Share/whole*stack.Seconds/totals[root.Key]
		for _, task := range tasks {
			box = box.to(wait{Name: task, Hop: hops[[2]string{box.Name, task}]}, share)
		}
		box.to(ends[stack.Root], share)
	}
	if top.prune() < 2 {
		return nil
	}
	return top.Next
}
