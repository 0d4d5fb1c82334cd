package html

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/render/doc"
	"lull/internal/text/units"
)

// maxRootObjects bounds the objects that go by one root's name for them.
const maxRootObjects = 3

// A rootRow is a root of the answer. The row for all the others has no Cause.
type rootRow struct {
	ID          int
	Share, Text string
	More        []string
	Cause       cause.Cause
	Length      float64
}

// rootFacts is what a click on a root shows above its stacks.
type rootFacts struct {
	ID       int
	Text     string
	Sections []doc.Section
}

// addRoots adds the roots that lead a document, and the facts of every root of the view's sides.
func (v *view) addRoots(n *names, d *doc.Document, leading []analyze.Root, objects []doc.ObjectRow) {
	all, last := slices.Clone(leading), v.sides[len(v.sides)-1]
	for _, s := range slices.Backward(v.sides) {
		all = append(all, s.Roots...)
	}
	for _, root := range all {
		if id := n.root(root); root.Key != "" && !slices.ContainsFunc(v.Facts, func(f rootFacts) bool { return f.ID == id }) {
			v.Facts = append(v.Facts, rootFacts{id, root.Text, v.factsOf(root, objects)})
		}
	}
	if doc.Roots(leading, last.Tier, doc.Detail{}) == nil {
		return
	}
	for i, section := range d.Blocks[0].Sections {
		r := rootRow{Share: section.Label, Text: section.Items[0], More: section.Items[1:]}
		if i < len(leading) && strings.HasPrefix(r.Text, cmp.Or(leading[i].Brief, leading[i].Text)) {
			r.ID, r.Cause, r.Length = n.root(leading[i]), leading[i].Cause, math.Max(0, leading[i].Share)/grown(leading)
		}
		v.Roots = append(v.Roots, r)
	}
}

// grown is the whole that shares are shown of. Roots that went the other way would put the rest over 100%.
func grown(roots []analyze.Root) (whole float64) {
	for _, root := range roots {
		whole += max(0, root.Share)
	}
	return max(1, whole)
}

func (v *view) factsOf(root analyze.Root, objects []doc.ObjectRow) (sections []doc.Section) {
	add := func(label string, items ...string) {
		if items = slices.DeleteFunc(items, func(item string) bool { return item == "" }); len(items) > 0 {
			sections = append(sections, doc.Section{Label: label, Items: items})
		}
	}
	// each writes a figure of the root on every side.
	each := func(write func(side, analyze.Root) string) string {
		var texts []string
		for _, s := range v.sides {
			var own analyze.Root
			for _, part := range s.Roots {
				if slices.Contains(root.Keys(), part.Key) {
					own.Share, own.Queued = own.Share+part.Share, own.Queued+part.Queued
				}
			}
			texts = append(texts, write(s, own))
		}
		return strings.Join(texts, " -> ")
	}
	seconds := func(s side, r analyze.Root) float64 { return r.Share * s.WallSeconds * s.open() }
	if last := v.sides[len(v.sides)-1]; last.Work.Source == "run" || slices.ContainsFunc(v.sides, func(s side) bool { return s.Work.Amount <= 0 }) {
		add("Time", each(func(s side, r analyze.Root) string { return units.Seconds(seconds(s, r)) }))
	} else {
		cost := doc.CostScale(last.WallSeconds*last.open()/last.Work.Amount, last.Work.Unit)
		add("Time", each(func(s side, r analyze.Root) string { return cost.Format(seconds(s, r) / s.Work.Amount) })+" "+cost.Unit)
	}
	if root.Queued > 0 {
		add("Queue", each(func(_ side, r analyze.Root) string { return units.Number(math.Round(10*r.Queued) / 10) })+" requests")
	}
	add("Unit", root.Unit)
	add("Thread", root.Thread)
	add("Call", strings.Trim(root.Call+", "+root.Site, ", "))
	add("Object", root.Object)
	add("Peer", root.Peer)
	var counts []string
	for _, object := range objects {
		if len(counts) < maxRootObjects && isObjectOf(root, object.Last()) {
			counts = append(counts, objectLine(object))
		}
	}
	add("Counts", counts...)
	if setting := root.Setting; setting != nil {
		add("Setting", strings.TrimSuffix(setting.Name+" = "+setting.Present, " = "), setting.Path)
	}
	var advice []string
	for _, action := range root.Actions {
		advice = append(advice, action.Text)
	}
	add(doc.Try, advice...)
	return sections
}

// isObjectOf allows for a root's shorter name, which has no folder, lock or ends of a pipe.
func isObjectOf(root analyze.Root, object *analyze.Object) bool {
	switch {
	case root.Object == "a pipe":
		return object.Kind == "pipe"
	case root.Peer != "" && object.Kind == "socket":
		return slices.Contains([]string{"TCP " + root.Peer, "Unix " + root.Peer, root.Object}, object.Name)
	}
	return root.Object != "" && (object.Name == root.Object || strings.HasSuffix(object.Name, "/"+root.Object))
}
