package selection

import (
	"fmt"
	"slices"
)

// Pair matches phases by name. Where there is nothing to match, it pairs the wholes.
func Pair(base, next *Selected) (pairs [][2]Group, notes []string, err error) {
	var unmatched []string
	for _, b := range base.Phases {
		if at := slices.IndexFunc(next.Phases, func(n Group) bool { return n.Name == b.Name }); at >= 0 {
			pairs = append(pairs, [2]Group{b, next.Phases[at]})
		}
	}
	for _, g := range slices.Concat(base.Phases, next.Phases) {
		if !slices.ContainsFunc(pairs, func(pair [2]Group) bool { return pair[0].Name == g.Name }) {
			unmatched = append(unmatched, g.Name)
		}
	}
	switch {
	case len(pairs) > 0 && len(unmatched) > 0:
		return pairs, []string{"Phases that only one side has were left out; " + Offer("phases", unmatched) + "."}, nil
	case len(pairs) > 0:
		return pairs, nil, nil
	case len(base.Labels) > 0:
		return nil, nil, fmt.Errorf("base holds unlike runs, so choose one: %s", Offer("labels", base.Labels))
	case len(next.Labels) > 0:
		return nil, nil, fmt.Errorf("new holds unlike runs, so choose one: %s", Offer("labels", next.Labels))
	}
	var pair [2]Group
	for i, picked := range []*Selected{base, next} {
		switch imported := picked.Whole.Stretches[0].Imported(); {
		case len(picked.Phases) == 1 && (imported || len(unmatched) == 2):
			pair[i] = picked.Phases[0]
		case len(picked.Phases) > 1 && imported:
			return nil, nil, fmt.Errorf("the two sides have no phase in common, so choose one of each: %s", Offer("phases", unmatched))
		default:
			pair[i] = picked.Whole
		}
	}
	return [][2]Group{pair}, nil, nil
}
