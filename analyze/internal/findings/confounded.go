package findings

import (
	"regexp"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/settings"
	"lull/analyze/internal/tally"
	"lull/internal/text/plain"
)

func confounded(c *compare.Comparison) []Finding {
	var suspects []string
	for _, d := range c.Changes {
		// The command comes last. A change in it may be just how a setting was changed.
		cleared := d.Key == "command" && len(suspects) > 0 && (sameProgram(c) || newLimitExplains(c))
		// A program's use of huge pages is its own doing, or else that of a setting which is listed too.
		if d.Relevant && !cleared && !movedByScheduler(c, d) && d.Key != "huge_pages" {
			suspects = tally.AppendNew(suspects, d.Family)
		}
	}
	found := Finding{ID: "confounded", Subject: plain.List(suspects), Actions: toMeasure("one-at-a-time")}
	switch {
	case len(suspects) > 1:
	case slices.Contains(suspects, settings.MachineFamily):
		found.Says = say("confounded.machine")
	default:
		return nil
	}
	return []Finding{found}
}

// movedByScheduler reports whether a change is one that the kernel makes along with a disk's scheduler.
func movedByScheduler(c *compare.Comparison, d compare.Change) bool {
	role, name, _ := strings.Cut(d.Key, " ")
	return (name == "nr_requests" || name == "wbt_lat_usec") &&
		slices.ContainsFunc(c.Changes, func(other compare.Change) bool { return other.Key == role+" scheduler" && other.Relevant })
}

// newLimitExplains reports whether nearly all of the change is time at a limit that only one side has.
func newLimitExplains(c *compare.Comparison) bool {
	atLimit := func(r *roots.Root) bool { return r.Cause == cause.Quota || r.Cause == cause.IOLimit }
	return c.RootShare(atLimit) >= mostOfChange &&
		slices.ContainsFunc(c.Changes, func(d compare.Change) bool { return d.Relevant && (d.Base == "unlimited" || d.New == "unlimited") })
}

// sameProgram reports whether the commands differ just in how a setting was changed, or in a port or a process id.
func sameProgram(c *compare.Comparison) bool {
	bare := func(s *measure.Side) string {
		command := measure.WithoutPaths(wrappers.ReplaceAllString(measure.Command(s.Run), ""))
		if !compare.CallsChanged(c) { // else the number may be a size
			command = identifiers.ReplaceAllString(command, " ")
		}
		return writes.ReplaceAllString(command, "")
	}
	return bare(c.Base) == bare(c.Next)
}

// mostOfChange leaves too little of a change for a second cause to matter.
const mostOfChange = 0.8

var (
	wrappers = regexp.MustCompile(`^((\S*/)?(taskset|prlimit|nice|ionice|chrt|cgexec|systemd-run)( (-\S+|(0x)?[0-9][0-9a-f,-]*|\S+[:=]\S*))* )+`)
	// writes matches a value that a script puts in a file, and identifiers a number that stands alone or ends an address.
	writes      = regexp.MustCompile(`echo \S+ ?> ?/`)
	identifiers = regexp.MustCompile(`(?: |:|port=)\d{4,7}\b`)
)
