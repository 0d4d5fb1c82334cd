package classify

import (
	"cmp"
	"slices"
	"strings"
)

// A target is what a pattern selects: a rule, membership of a set, or a mechanism as one of its Frames or With.
type target struct {
	order     int
	rule      *rule
	set       setMask
	mechanism *Mechanism
	with      bool
}

// A glob is a pattern, split at its stars.
type glob struct {
	parts []string
	target
}

func (g *glob) matches(name string) bool {
	name, ok := strings.CutPrefix(name, g.parts[0])
	last := len(g.parts) - 1
	for i := 1; i < last && ok; i++ {
		_, name, ok = strings.Cut(name, g.parts[i])
	}
	return ok && strings.HasSuffix(name, g.parts[last])
}

// An index finds the patterns that match a name.
type index struct {
	exact map[string][]target
	// globs are keyed by their first letters, up to keyLength of them.
	globs map[string][]glob
	added int
}

const keyLength = 3

func (x *index) add(pattern string, to target) {
	to.order = x.added
	x.added++
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		x.exact[pattern] = append(x.exact[pattern], to)
		return
	}
	key := parts[0][:min(keyLength, len(parts[0]))]
	x.globs[key] = append(x.globs[key], glob{parts, to})
}

// targets puts those that name the function before those with a pattern for it,
// and otherwise keeps the order of the files.
func (x *index) targets(name string) []target {
	var byPattern []target
	for length := range min(keyLength, len(name)) + 1 {
		globs := x.globs[name[:length]]
		for i := range globs {
			if globs[i].matches(name) {
				byPattern = append(byPattern, globs[i].target)
			}
		}
	}
	slices.SortFunc(byPattern, func(a, b target) int { return cmp.Compare(a.order, b.order) })
	return slices.Concat(x.exact[name], byPattern)
}

func (x *index) match(name string) *match {
	found := &match{}
	for _, t := range x.targets(name) {
		found.sets |= t.set
		if t.rule != nil {
			found.rules = append(found.rules, t.rule)
		}
	}
	return found
}
