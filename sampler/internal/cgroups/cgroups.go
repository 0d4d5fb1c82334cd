//go:build linux

// Package cgroups follows the limits on a workload's cgroups, and the counters that show them bite.
package cgroups

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lull/recording"
	"lull/sampler/internal/mounts"
)

const (
	maxGroups = 512
	// One cut rereads the limits of at most limitsPerCut groups, and the counters of countersPerCut.
	limitsPerCut   = 8
	countersPerCut = 16
	// One description rereads the limits of at most this many.
	limitsPerDescription = 32
	rereadEvery          = time.Second
	// youth is how long a new group's limits are reread at every cut.
	youth = 500 * time.Millisecond
	// A process that leaves a group sooner than passage only passed through it on its way to its own.
	passage = 250 * time.Millisecond
)

// unified stands in a list of controllers for version 2.
const unified = ""

// A Set holds the groups of one run.
type Set struct {
	builder  *recording.Builder
	mounts   *mounts.Table
	sys      string
	groups   []*group
	byFolder map[string]*group
	// The groups at which the next cut's turns begin.
	nextLimits, nextCounters int
	// Changes counts the times that a limit was seen with a new value.
	Changes int
}

// A Member is the place of one process. Its zero value is in no group.
type Member struct {
	// Path is that in the unified hierarchy, or else in systemd's.
	Path string
	// Outside keeps its groups out of the workload's description.
	Outside     bool
	text        string
	groups      []*group
	since, seen time.Duration
}

// New returns an empty set that takes the names of disks from the sysfs at the given folder.
func New(builder *recording.Builder, table *mounts.Table, sys string) *Set {
	return &Set{builder: builder, mounts: table, sys: sys, byFolder: map[string]*group{}}
}

// Place puts a process in the groups that the text of its /proc/PID/cgroup lists.
func (s *Set) Place(member *Member, text string, exiting bool, now time.Duration) {
	if exiting {
		text = lastPlace(member.text, text)
	}
	if text == member.text || text == "" {
		member.seen = now
		return
	}
	if member.seen-member.since < passage {
		for _, g := range member.groups {
			*g.tally(member)--
		}
	}
	*member = Member{Outside: member.Outside, text: text, since: now, seen: now}
	for line := range strings.SplitSeq(text, "\n") {
		fields := strings.SplitN(line, ":", 3)
		if len(fields) < 3 {
			continue
		}
		controllers, path := strings.Split(fields[1], ","), strings.TrimSuffix(fields[2], " (deleted)")
		if fields[1] == unified && (path != "/" || member.Path == "") || fields[1] == "name=systemd" && (member.Path == "" || member.Path == "/") {
			member.Path = path
		}
		if !hasLimits(controllers) {
			continue
		}
		if mount, folder := s.locate(controllers[0], path); mount != nil {
			member.groups = append(member.groups, s.join(member, mount, folder, now)...)
		} else if path != "/" && !member.Outside {
			s.builder.Note("A cgroup of the workload is not mounted where Lull can see it, so its limits are unknown.")
		}
	}
}

// lastPlace mends the text of an exiting process, which version 1 shows in the root of each hierarchy.
func lastPlace(before, now string) string {
	var lines []string
	for line := range strings.SplitSeq(before, "\n") {
		if line != "" && !strings.HasPrefix(line, "0::") {
			lines = append(lines, line)
		}
	}
	for line := range strings.SplitSeq(now, "\n") {
		if strings.HasPrefix(line, "0::") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// Expect adds the group whose list of members the workload is about to write itself into.
// A short command may be gone before it is seen there.
func (s *Set) Expect(file string, now time.Duration) {
	at := s.mounts.Resolve(file)
	if name := filepath.Base(at.Path); at.Missing == 0 && at.Mount != nil && (name == "cgroup.procs" || name == "tasks") && hasLimits(controllersOf(at.Mount)) {
		s.join(&Member{}, at.Mount, filepath.Dir(at.Path), now)
	}
}

func controllersOf(m *mounts.Mount) []string {
	switch m.Type {
	case "cgroup2":
		return []string{unified}
	case "cgroup":
		return m.Options
	}
	return nil
}

// locate finds a group's folder, in the mount that shows most of its ancestors.
func (s *Set) locate(controller, path string) (mount *mounts.Mount, folder string) {
	longest := -1
	for _, m := range s.mounts.All() {
		rest, ok := mounts.Within(path, m.Root)
		// From within a cgroup namespace, a group outside it begins with "/..".
		_, outside := mounts.Within(rest, "/..")
		if ok && !outside && len(rest) > longest && slices.Contains(controllersOf(m), controller) {
			mount, folder, longest = m, filepath.Join(m.Point, rest), len(rest)
		}
	}
	return mount, folder
}

// join counts a member of a group and of its ancestors, and returns them.
func (s *Set) join(member *Member, mount *mounts.Mount, folder string, now time.Duration) []*group {
	var chain []*group
	controllers := controllersOf(mount)
	for ; ; folder = filepath.Dir(folder) {
		if g := s.group(folder, controllers, now); g != nil {
			*g.tally(member)++
			chain = append(chain, g)
		}
		if len(folder) <= len(mount.Point) {
			return chain
		}
		// Version 1 throttles each group's I/O by its own limits alone.
		controllers = slices.DeleteFunc(slices.Clone(controllers), func(c string) bool { return c == "blkio" })
		if !hasLimits(controllers) {
			return chain
		}
	}
}

// tally returns the count that a member belongs in.
func (g *group) tally(member *Member) *int {
	if member.Outside {
		return &g.outsiders
	}
	return &g.members
}

func (s *Set) group(folder string, controllers []string, now time.Duration) *group {
	if g := s.byFolder[folder]; g != nil {
		if len(controllers) > len(g.controllers) {
			g.controllers = controllers
		}
		return g
	}
	if len(s.groups) >= maxGroups {
		s.groups = slices.DeleteFunc(s.groups, s.forgetIfGone)
	}
	if len(s.groups) >= maxGroups {
		s.builder.Note("The workload has more cgroups than Lull follows, so some limits are unknown.")
		return nil
	}
	g := &group{folder: folder, controllers: controllers, found: now}
	s.byFolder[folder], s.groups = g, append(s.groups, g)
	s.readLimits(g, now)
	return g
}

func (s *Set) forgetIfGone(g *group) bool {
	if g.gone {
		g.close()
		delete(s.byFolder, g.folder)
	}
	return g.gone
}

// Cut adds the counts of the limited groups, and rereads the limits that are due.
// Where there are many groups they take turns until the last cut, and no count is lost.
func (s *Set) Cut(slice *recording.Slice, now time.Duration, last bool) {
	turns := countersPerCut
	if last {
		turns = maxGroups
	}
	s.takeTurns(&s.nextCounters, turns, func(g *group) bool {
		g.count(slice)
		return len(g.meters) > 0
	})
	s.takeTurns(&s.nextLimits, limitsPerCut, func(g *group) bool {
		if now-g.read < rereadEvery && now-g.found > youth {
			return false
		}
		s.readLimits(g, now)
		return true
	})
}

// takeTurns visits groups with members, from *next on, until limit visits have done work.
func (s *Set) takeTurns(next *int, limit int, visit func(*group) (worked bool)) {
	for i := 0; i < len(s.groups) && limit > 0; i++ {
		*next %= len(s.groups)
		if g := s.groups[*next]; g.members+g.outsiders > 0 && visit(g) {
			limit--
		}
		*next++
	}
}

// Close closes the files of the counters.
func (s *Set) Close() {
	for _, g := range s.groups {
		g.close()
	}
}

// diskName returns the name for a device number, or the number if there is no such device.
func (s *Set) diskName(number string) string {
	link, err := os.Readlink(s.sys + "/dev/block/" + number)
	if err != nil {
		return number
	}
	return strings.ReplaceAll(filepath.Base(link), "!", "/")
}
