package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"lull/internal/live"
	"lull/internal/text/clock"
	"lull/internal/text/plain"
	"lull/recording"
)

const usualStateDir = "/var/lib/lull"

// A window of the whole machine that takes more bytes than mostOfMachine is merged into machineSlices.
const mostOfMachine, machineSlices = 4 << 20, 6

// pastFlags take a command's inputs from a daemon's history, in place of files.
type pastFlags struct {
	base, next        momentFlag
	length            lengthFlag
	stateDir          string
	container, target string
	peers             peerFlags
}

// registerWindow adds the flags that say how long a window is, and where it is read.
func (f *pastFlags) registerWindow(cmd *cobra.Command) {
	f.length = lengthFlag(time.Minute)
	cmd.Flags().Var(&f.length, "for", "take this much of the history")
	cmd.Flags().StringVar(&f.stateDir, "state-dir", usualStateDir, "the daemon's `DIR`, which has the history")
}

func (f *pastFlags) register(cmd *cobra.Command, twoSides bool) {
	flags := cmd.Flags()
	if f.registerWindow(cmd); twoSides {
		flags.Var(&f.base, "base-at", "take the base side from the daemon's history, at a time such as 'yesterday 03:15'")
		flags.Var(&f.next, "new-at", "take the new side from the daemon's history, at a time such as 03:15")
		cmd.MarkFlagsRequiredTogether("base-at", "new-at")
	} else {
		flags.Var(&f.base, "at", "read the daemon's history from a time such as 03:15, 'yesterday 14:05' or 10m")
	}
	flags.StringVar(&f.container, "container", "", "in the history, take only the container with this `NAME` or id")
	flags.StringVar(&f.target, "target", "", "in the history, take only the daemon's cgroup, unit or container target with this `NAME`")
	f.peers.register(cmd)
}

func (f *pastFlags) given() bool { return f.base != momentFlag{} || f.next != momentFlag{} }

// orFiles checks that there are either times or files.
func (f *pastFlags) orFiles(most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if f.given() && len(args) > 0 {
			return errors.New("give either a time or a file: a part of a file is chosen with --from and --to")
		} else if f.given() {
			return nil
		}
		for _, name := range []string{"for", "state-dir", "container", "target", "peer", "peer-token", "peer-ca", "peer-name", "peer-timeout"} {
			if cmd.Flags().Changed(name) {
				return fmt.Errorf("--%s is for the daemon's history, so give a time too; usage: %s", name, cmd.UseLine())
			}
		}
		return wantFiles(most)(cmd, args)
	}
}

// load is [inputFlags.load], unless times were given.
func (f *pastFlags) load(con *console, input *inputFlags, paths []string, compare bool) (*inputs, error) {
	if !f.given() {
		return input.load(con, paths, compare)
	}
	// The history has each process's own limits and disks, which narrowing in the analysis would not use.
	subject := f.subject(input.both.Process, input.both.Unit)
	input.both.Process, input.both.Unit = "", ""
	options, err := input.options()
	if err != nil {
		return nil, err
	}
	peers, err := f.peers.open()
	if err != nil {
		return nil, err
	}
	history, err := live.Stored(f.stateDir)
	if err != nil {
		return nil, err
	}
	in := &inputs{options: options}
	if in.base, err = f.read(con, history, f.base, subject); err != nil {
		return nil, err
	}
	if in.next = in.base; compare {
		if in.next, err = f.read(con, history, f.next, subject); err != nil {
			return nil, err
		}
	}
	if f.peers.join(con, peers, slices.Compact([]*recording.Recording{in.base, in.next})); input.redact {
		in.redact()
	}
	return in, nil
}

func (f *pastFlags) subject(process, unit string) (subject live.Subject) {
	if f.target != "" {
		subject = live.Subject{Name: "target " + f.target, Has: live.ByLabel(live.TargetLabel, f.target), Target: f.target}
	}
	if unit != "" {
		subject = subject.And(live.Subject{Name: "unit " + unit, Has: live.ByGroup(unit)})
	}
	if f.container != "" {
		subject = subject.And(live.Subject{Name: "container " + f.container, Has: live.ByGroup(f.container)})
	}
	if process != "" {
		subject = subject.And(live.OfProcess(process))
	}
	return subject
}

func (f *pastFlags) read(con *console, history *live.History, at momentFlag, subject live.Subject) (*recording.Recording, error) {
	window, err := history.Read(time.Time(at), time.Time(at).Add(time.Duration(f.length)))
	if err != nil {
		return nil, err
	}
	// The analysis of a whole crowded machine takes many times the memory of its slices.
	if subject.Has == nil && window.Memory() > mostOfMachine && len(window.Slices) > machineSlices {
		window.Run = window.Thin(window.End() / machineSlices)
		window.Notes = append(window.Notes, "To save memory, the machine's slices were merged. A process, unit or container is read in more detail.")
	}
	run := subject.In(window)
	if !live.Present(run) {
		return nil, fmt.Errorf("there was no %s from %s: the busiest processes were %q", cmp.Or(subject.Name, "process"), window.Covers(), busiest(window.Run))
	}
	fmt.Fprintln(con.err, "lull: the history from", window.Covers())
	for _, caveat := range window.Caveats {
		fmt.Fprintln(con.err, plain.Text("lull: warning: "+caveat))
	}
	return live.Alone(run), nil
}

func busiest(run *recording.Run) []string {
	const most = 10
	weights := map[string]float64{}
	for id, load := range live.Loads(run, run.Slices, nil) {
		weights[run.Threads[id].Process] += load.Weight(run.End().Seconds())
	}
	names := slices.SortedFunc(maps.Keys(weights), func(a, b string) int { return cmp.Compare(weights[b], weights[a]) })
	return names[:min(len(names), most)]
}

// A momentFlag is a time, or how long ago that was.
type momentFlag time.Time

func (*momentFlag) Type() string   { return "TIME" }
func (*momentFlag) String() string { return "" }

func (f *momentFlag) Set(text string) error {
	t, err := clock.Parse(text, time.Now())
	*f = momentFlag(t)
	return err
}

// A lengthFlag is above zero.
type lengthFlag time.Duration

func (*lengthFlag) Type() string     { return "LENGTH" }
func (f *lengthFlag) String() string { return fmt.Sprintf("%gs", time.Duration(*f).Seconds()) }

func (f *lengthFlag) Set(text string) error {
	length, err := clock.Length(text)
	if err != nil || length == 0 || length > live.LongestWindow {
		return fmt.Errorf("want a length such as 20s or 5m, of at most %.0fh", live.LongestWindow.Hours())
	}
	*f = lengthFlag(length)
	return nil
}
