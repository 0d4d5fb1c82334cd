// Package join takes runs that were recorded at the same time on several machines, and gives one. Its workload, slices and
// ticks are those of the first, and the other machines' threads are outsiders that calls lead to.
//
// The two ends of a connection are matched by its number (match.go), and their requests tell how the clocks differ (clock.go).
// A client's time in calls, less the server's time in the requests on those connections, is the network's (network.go).
// Each tick of the first run is then given the other machines' states at their own ticks just before it (copy.go).
package join

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"lull/recording"
)

// An Other is the run of another machine.
type Other struct {
	*recording.Run
	// Lead is by how much its clock is taken to be ahead, if the requests do not tell.
	Lead time.Duration
	// Asked is true if the machine told its Lead, to about a second.
	Asked bool
}

// A Part says what became of one of the other machines' runs.
type Part struct {
	Host string
	// Problem is why it was left out, or nil.
	Problem error
	// Connections counts those on which it served another of the machines.
	Connections int
	// Lead is by how much its clock is ahead of the first machine's. Unless Aligned, it is the Other's.
	Lead    time.Duration
	Aligned bool
	// Overlap is the part of the first run that it covers.
	Overlap time.Duration
}

// The reasons to leave a run out.
var (
	errNoConnections = errors.New("it has no requests or calls on TCP connections, which only the ebpf tier records")
	errNotCalled     = errors.New("it served none of the connections that the others were seen to use")
	errNoOverlap     = errors.New("it was not recorded at the same time as the others")
	errJoined        = errors.New("it is joined already: give the recordings that it was made of")
)

// Runs joins others to a subject, and returns a Part for each. It changes none of them, but the result shares memory with them.
func Runs(subject *recording.Run, others []Other) (*recording.Run, []Part, error) {
	machines, taken := []*machine{}, map[recording.Name]bool{}
	for _, other := range append([]Other{{Run: subject}}, others...) {
		machines = append(machines, newMachine(other, hostName(other.Host, taken)))
	}
	first := machines[0]
	if first.Problem != nil {
		return nil, nil, first.Problem
	}
	links := match(machines)
	first.placed = true
	for reached := []*machine{first}; len(reached) > 0; reached = reached[1:] {
		for _, server := range machines {
			if l := links[[2]*machine{reached[0], server}]; l != nil && !server.placed && server.place(l, first) {
				reached = append(reached, server)
			}
		}
	}
	for ends, l := range links {
		if ends[0].placed && ends[1].placed {
			l.splitCalls(first)
		}
	}
	joined := newJoined(first, machines[1:])
	var parts []Part
	for number, m := range machines[1:] {
		if m.placed {
			joined.add(m, uint32(number))
		} else {
			m.Problem = cmp.Or(m.Problem, errNotCalled)
		}
		joined.Notes, parts = append(joined.Notes, m.notes(first)...), append(parts, m.Part)
	}
	return joined.Run, parts, nil
}

var notInHostName = regexp.MustCompile(`[^\w.-]`)

// hostName gives each machine a name of its own, without the signs that set it off from a task's or a device's.
func hostName(host string, taken map[recording.Name]bool) recording.Name {
	const longest = 64
	host = cmp.Or(notInHostName.ReplaceAllString(host[:min(len(host), longest)], "_"), "host")
	name := recording.Name(host)
	for n := 2; taken[name]; n++ {
		name = recording.Name(fmt.Sprint(host, "-", n))
	}
	taken[name] = true
	return name
}

// String tells of the part in a sentence. It quotes the host, as a note must.
func (p Part) String() string {
	if p.Problem != nil {
		return fmt.Sprintf("The recording of %q is left out, since %v.", p.Host, p.Problem)
	}
	clock := "right"
	if lead := p.Lead.Round(10 * time.Millisecond); lead != 0 {
		clock = fmt.Sprint(lead.Abs(), map[bool]string{true: " ahead", false: " behind"}[lead > 0])
	}
	if !p.Aligned {
		clock = "taken to be " + clock + ", since the requests do not tell"
	}
	return fmt.Sprintf("%q is joined for %v, by %d connection%s. Its clock is %s.", p.Host, p.Overlap.Round(10*time.Millisecond), p.Connections, map[bool]string{false: "s"}[p.Connections == 1], clock)
}

// notes passes on the first few of the machine's own, in quotes, since they may hold any text.
func (m *machine) notes(first *machine) []string {
	const most, longest = 3, 300
	notes := []string{m.String()}
	if !m.placed {
		return notes
	}
	if m.hasWindows() {
		notes = append(notes, fmt.Sprintf("The roots on %q are estimated from windows.", m.host))
	}
	own := slices.DeleteFunc(slices.Clone(m.Notes), func(note string) bool { return note == recording.NoteShortStacks || slices.Contains(first.Notes, note) })
	for _, note := range own[:min(len(own), most)] {
		notes = append(notes, fmt.Sprintf("On %q: %.*q", m.host, longest, note))
	}
	return notes
}
