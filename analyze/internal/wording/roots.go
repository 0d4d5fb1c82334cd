package wording

import (
	"fmt"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/objects"
	"lull/analyze/internal/path"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/threshold"
	"lull/internal/text/owner"
	"lull/internal/text/plain"
	"lull/internal/text/units"
	"lull/recording"
)

const (
	// maxRootText is in characters, and mostTasks keeps a long chain from taking them all.
	maxRootText = 400
	mostTasks   = 6
	maxName     = 48
	// leadingShare is the part of a root from which a function is named.
	leadingShare = 0.25
)

// Root says who spent a root's time, and on what.
func Root(s *measure.Side, r *roots.Root) string {
	text := activity(s, r)
	if len(r.Links) > 0 {
		text = chain(r) + ": " + text
	}
	return plain.Shorten(text, maxRootText)
}

// RootDiff is Root for a part of a change.
func RootDiff(c *compare.Comparison, row compare.RootDiff) string {
	if row.Serial == nil {
		return Root(row.Side, row.Root)
	}
	fast, slow := c.Ordered()
	return plain.Shorten(fmt.Sprintf("%s: waiting for %s. The CPU work is the same, but %.1f threads run at once where the faster side has %.1f",
		chain(row.Root), row.Serial.Phrase(), slow.Running/slow.Wall, fast.Running/fast.Wall), maxRootText)
}

// Behind adds to a root's text who else uses its disk.
func Behind(text string, rival *measure.Rival) string {
	name, doing := rival.Name, units.Amount(rival.Read, recording.UnitBytes)+" of reads"
	if unit := roots.Unit(rival.Cgroup); unit != "" {
		name += " (" + unit + ")"
	}
	if rival.Written > rival.Read {
		doing = units.Amount(rival.Written, recording.UnitBytes) + " of writes"
	}
	return plain.Shorten(text+", behind "+doing+" by "+name, maxRootText)
}

func chain(r *roots.Root) string {
	names := r.Names()
	for i, link := range r.Links {
		if unit := roots.Unit(link.Cgroup); unit != "" {
			names[i] += " (" + unit + ")"
		}
	}
	if len(names) > mostTasks {
		names = slices.Concat(names[:2], []string{"…"}, names[len(names)-mostTasks+2:])
	}
	return strings.Join(names, " -> ")
}

func activity(s *measure.Side, r *roots.Root) string {
	switch {
	case r.ForWork:
		return "waiting for work"
	case r.Frozen():
		return "waiting for a frozen file system to be thawed"
	case r.Lost:
		return behindLock(r) + "unknown; its state was not recorded"
	case r.Cause == cause.Unknown && len(r.Links) == 1 && r.InRequest > r.Seconds/2:
		return "asleep with a request unanswered, and nothing shows what for" + caller(r)
	case len(r.Links) == 0:
		return describe(s, r.Cause)
	}
	text := behindLock(r) + r.Cause.Meaning()
	if r.Cause == cause.CPUOther && s.Can.Live && !s.Can.KernelStacks {
		text = "running in the kernel, which this recording cannot split"
	}
	if o := measure.Outsider(s, r.Program().Name); o != nil && r.Outside() {
		s = o
	}
	text += rootDisk(s, r) + helper(r.Links[len(r.Links)-1])
	if limit, found := roots.Most(r, r.Limits); found {
		if asked, known := owner.LimitOf(limit); known {
			text += ", " + asked.String()
		}
		text += ", " + limit.Name + " = " + limit.Value
	}
	if ahead, found := roots.Most(r, r.Ahead); found && ahead.Name != "" {
		if text += ", mostly "; ahead.Name == r.Links[len(r.Links)-1].Name {
			text += "other threads or processes of "
		}
		text += ahead.Name
	}
	if len(r.Functions) > 0 && r.Functions[0].Share >= leadingShare {
		first := r.Functions[0]
		if text += ", led by " + plain.Shorten(first.Name, maxName); first.Caller != "" && r.Cause == cause.User {
			text += " through " + plain.Shorten(first.Caller, maxName)
		}
	}
	return text + caller(r)
}

// behindLock names the lock that the path went through, if it went through one.
func behindLock(r *roots.Root) string {
	for _, link := range r.Links {
		switch {
		case link.Hop == path.HopLock:
			return link.Name + " holds a lock; "
		case link.Locked:
			return "one " + link.Name + " waits for another, which holds a lock; "
		}
	}
	return ""
}

var kernelJobs = [][2]string{{"jbd2/", "the journal's thread"}, {"btrfs-transac", "the journal's thread"}, {"kswapd", "reclaim"}, {"kcompactd", "compaction"}}

// helper says what a kernel thread is for, where its name does not.
func helper(link *path.Chain) string {
	for _, job := range kernelJobs {
		if link.Role == recording.RoleKernel && strings.HasPrefix(link.Name, job[0]) {
			return ", by " + job[1]
		}
	}
	return ""
}

// caller says where the last program was: " (fdatasync on wal.log from XLogFlush in thread writer)".
func caller(r *roots.Root) string {
	var words []string
	if call, found := roots.Most(r, r.Calls); found {
		words = append(words, call)
	}
	if object, _ := r.Object(); objects.Label(object) != "" {
		words = append(words, "on "+objects.Label(object))
	}
	if site, found := roots.Most(r, r.Sites); found && r.Cause != cause.User {
		words = append(words, "from "+plain.Shorten(site, maxName))
	}
	if thread, found := roots.Most(r, r.Threads); found {
		words = append(words, "in thread "+thread)
	}
	if len(words) == 0 {
		return ""
	}
	return " (" + strings.Join(words, " ") + ")"
}

// partOf opens a sentence on a share. One of over 100% is said in words.
func partOf(share float64, whole string) string {
	if share > 1+threshold.Noticeable/2 {
		return "All of the " + whole + ", and more that other causes made up for,"
	}
	return units.Percent(min(share, 1)) + " of the " + whole
}

// rootsOfSide tells of the largest root, and for a server that mostly has nothing to do, of the largest of the rest.
func rootsOfSide(s *measure.Side) string {
	top := s.Roots[0]
	idle := roots.ForWork(s.Roots)
	// What little time leads to other programs is most likely its clients'.
	busy := slices.IndexFunc(s.Roots, func(r *roots.Root) bool {
		return !r.ForWork && (!r.Outside() || r.Seconds >= threshold.Noticeable*s.Wall)
	})
	switch {
	case idle < s.Wall/2 && !top.ForWork:
		return partOf(top.Seconds/s.Wall, "time") + " is in " + Root(s, top) + "."
	case busy < 0:
		return "It is waiting for work for " + units.Percent(idle/s.Wall) + " of the time."
	}
	return fmt.Sprintf("It is waiting for work for %s of the time. %s is in %s.",
		units.Percent(idle/s.Wall), partOf(s.Roots[busy].Seconds/(s.Wall-idle), "rest"), Root(s, s.Roots[busy]))
}

// pathNotes says how much of the path was not seen.
func pathNotes(s *measure.Side) []string {
	var lost, unfollowed float64
	for _, root := range s.Roots {
		if root.Frozen() {
			continue
		}
		if root.Lost {
			lost += root.Seconds / s.Wall
		} else if !root.ForWork && slices.Contains(followable, root.Cause) {
			unfollowed += root.Seconds / s.Wall
		}
	}
	switch {
	case lost >= leastLost:
		return []string{"For " + units.Percent(lost) + " of the time the path is lost. Lull watches another program only once it has been woken by the workload or has ended a wait, and events may be dropped under load."}
	case s.Can.Live && !s.Can.Ticks && unfollowed >= leastLost:
		return []string{"Each root is one task long here. A new recording in the ebpf tier follows waits into the programs and kernel threads that end them."}
	}
	return nil
}

// leastLost is the share of the time from which an unseen path is worth a note.
const leastLost = 0.05

var followable = []cause.Cause{cause.Network, cause.Pipe, cause.FUSE, cause.Lock, cause.Sync, cause.Write, cause.Unknown}
