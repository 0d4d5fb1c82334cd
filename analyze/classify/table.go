package classify

import "lull/analyze/cause"

// A setMask has one bit for each named set of functions.
type setMask uint64

// An action is what a rule does with a frame that it matches.
type action uint8

const (
	decide action = iota // give the verdict
	pass                 // leave it to the caller
	stop                 // end the stage undecided
)

type verdict struct {
	cause cause.Cause
	kind  Kind
}

// A stageID tells the stages of all tables apart.
type stageID int

type rule struct {
	stage  stageID
	action action
	verdict
	// Conditions.
	in     setMask // the stack holds a function of this set
	direct bool    // every frame nearer the leaf was passed
	alone  bool    // the stack is one function
}

// A match is all that the rules say of one function.
type match struct {
	rules []*rule // in order of precedence
	sets  setMask
}

// A stack is the kernel's frames, leaf first.
type stack []*match

func (s stack) sets() (all setMask) {
	for _, function := range s {
		all |= function.sets
	}
	return all
}

func (s stack) has(set setMask) bool { return s.sets()&set != 0 }

func (s stack) startsIn(set setMask) bool { return len(s) > 0 && s[0].sets&set != 0 }

// skip drops the innermost functions for as long as they are in the set.
func (s stack) skip(set setMask) stack {
	for s.startsIn(set) {
		s = s[1:]
	}
	return s
}

// A table is a list of stages. The first that decides wins.
type table []stageID

func (t table) decide(s stack, fallback cause.Cause) verdict {
	sets := s.sets()
	for _, stage := range t {
		if found := s.walk(stage, sets); found != nil {
			return found.verdict
		}
	}
	return verdict{cause: fallback}
}

// walk goes from the leaf outwards and returns the first rule of the stage that decides.
func (s stack) walk(stage stageID, sets setMask) *rule {
	direct := true
	for _, function := range s {
		switch found := function.first(stage, sets, direct, len(s) == 1); {
		case found == nil:
			direct = false
		case found.action == decide:
			return found
		case found.action == stop:
			return nil
		}
	}
	return nil
}

func (m *match) first(stage stageID, sets setMask, direct, alone bool) *rule {
	for _, r := range m.rules {
		if r.stage == stage && r.in&sets == r.in && (direct || !r.direct) && (alone || !r.alone) {
			return r
		}
	}
	return nil
}
