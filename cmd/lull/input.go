package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lull/analyze"
	"lull/internal/importer"
	"lull/internal/redact"
	"lull/internal/text/plain"
	"lull/recording"
)

// readInput reads a recording, or another tool's output, from a path or from standard input for "-".
func readInput(con *console, path string, sides ...analyze.Selection) (*recording.Recording, error) {
	name, source := "standard input", con.in
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		name, source = path, file
	}
	in := bufio.NewReader(source)
	head, err := in.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var rec *recording.Recording
	if recording.Is(head) {
		if rec, err = readRecording(in, sides); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	} else if rec, err = importer.Read(name, in); err != nil {
		return nil, err
	}
	for _, warning := range rec.Warnings {
		if !strings.HasPrefix(warning, name+":") { // the importer's give the line too
			warning = name + ": " + warning
		}
		fmt.Fprintln(con.err, plain.Text("lull: warning: "+warning))
	}
	return rec, nil
}

// readRecording keeps of a long recording what the sides' analysis needs, and with no sides all of it.
func readRecording(in io.Reader, sides []analyze.Selection) (*recording.Recording, error) {
	if len(sides) == 0 {
		return recording.Read(in)
	}
	// Most of the heap is the recording, which stays. Letting it double before each collection would waste as much again.
	debug.SetGCPercent(40)
	var fit recording.Fit
	for _, side := range sides {
		fit.Windows = append(fit.Windows, recording.Window{From: side.From, To: side.To})
	}
	return recording.ReadToFit(in, fit)
}

func sameFile(a, b string) bool {
	if a == "-" || b == "-" {
		return a == b
	}
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// inputFlags say which parts of the inputs to analyse, and how.
type inputFlags struct {
	both, base, next analyze.Selection
	work             workFlags
	margin           percentFlag
	redact           bool
}

func (f *inputFlags) register(cmd *cobra.Command) {
	addSelection(cmd, &f.both, "", "")
	addNarrowing(cmd, &f.both)
	f.work.register(cmd)
	cmd.Flags().BoolVar(&f.redact, "redact", false, "remove host names, user names, paths and command arguments")
}

// registerSides adds the flags that only a comparison has.
func (f *inputFlags) registerSides(cmd *cobra.Command) {
	addSelection(cmd, &f.base, "base-", "on the base side, ")
	addSelection(cmd, &f.next, "new-", "on the new side, ")
	f.work.registerSides(cmd)
	cmd.Flags().Var(&f.margin, "margin", "call a change within this many percent the same (default 5)")
}

func addSelection(cmd *cobra.Command, selection *analyze.Selection, prefix, side string) {
	flags := cmd.Flags()
	flags.StringVar(&selection.Label, prefix+"label", "", side+"use the runs with this `LABEL`")
	flags.StringVar(&selection.Phase, prefix+"phase", "", side+"use the phase with this `NAME`")
	flags.Var((*instantFlag)(&selection.From), prefix+"from", side+"start this long into each run")
	flags.Var((*instantFlag)(&selection.To), prefix+"to", side+"end this long into each run")
}

// inputs are one or two recordings, and how to analyse them. For one file, base and next are the same.
type inputs struct {
	base, next *recording.Recording
	options    analyze.Options
}

// twoSided reports whether the selections make a comparison of one file.
func (in *inputs) twoSided() bool { return in.options.Base != in.options.New }

// load reads one or two paths. With compare, a file that ab saved is parted into its sides.
func (f *inputFlags) load(con *console, paths []string, compare bool) (*inputs, error) {
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	in := &inputs{options: options}
	if in.base, err = readInput(con, paths[0], options.Base, options.New); err != nil {
		return nil, err
	}
	if in.next = in.base; len(paths) == 2 && !sameFile(paths[0], paths[1]) {
		if in.next, err = readInput(con, paths[1], options.New); err != nil {
			return nil, err
		}
	}
	base, next := &in.options.Base, &in.options.New
	if compare && in.base == in.next && slices.Equal(runLabels(in.base), []string{"base", "new"}) {
		if base.Label == "" && next.Label == "" {
			base.Label, next.Label = "base", "new"
		}
		in.options.Paired = base.Label != next.Label
	}
	if f.redact {
		in.redact()
	}
	return in, nil
}

// redact also renames what the options pick, so that they pick the same as before.
func (in *inputs) redact() {
	o := &in.options
	rename := redact.Recordings(redact.Narrowing{Process: o.New.Process, Unit: o.New.Unit}, in.base, in.next)
	for _, pick := range []*analyze.Selection{&o.Base, &o.New} {
		pick.Label, pick.Phase = rename.Name(pick.Label), rename.Name(pick.Phase)
		pick.Process, pick.Thread, pick.Unit = rename.Task(pick.Process), rename.Task(pick.Thread), rename.Unit(pick.Unit)
	}
	o.Work, o.BaseWork, o.NewWork = rename.Work(o.Work), rename.Work(o.BaseWork), rename.Work(o.NewWork)
}

func (f *inputFlags) options() (analyze.Options, error) {
	side := func(own analyze.Selection) analyze.Selection {
		return analyze.Selection{
			Label: cmp.Or(own.Label, f.both.Label), Phase: cmp.Or(own.Phase, f.both.Phase),
			From: cmp.Or(own.From, f.both.From), To: cmp.Or(own.To, f.both.To),
			Process: f.both.Process, Unit: f.both.Unit, Thread: f.both.Thread,
		}
	}
	options := analyze.Options{Base: side(f.base), New: side(f.next), Margin: f.margin.ratio}
	if f.margin.given && f.margin.ratio == 0 {
		return options, errors.New("--margin must be above 0")
	}
	for _, selection := range []analyze.Selection{options.Base, options.New} {
		if selection.To != 0 && selection.To <= selection.From {
			return options, fmt.Errorf("the window from %v to %v is empty", selection.From, selection.To)
		}
	}
	err := f.work.apply(&options)
	return options, err
}

func runLabels(rec *recording.Recording) []string {
	var labels []string
	for _, run := range rec.Runs {
		labels = append(labels, run.Label)
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// An instantFlag is a time into a run: a duration, or a bare number of seconds.
type instantFlag time.Duration

func (*instantFlag) Type() string { return "TIME" }

func (f *instantFlag) String() string {
	if *f == 0 {
		return ""
	}
	return time.Duration(*f).String()
}

func (f *instantFlag) Set(text string) error {
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return errors.New("want a time such as 1.5s or 2m")
	}
	*f = instantFlag(duration)
	return nil
}

// A percentFlag is written as 5 or 5%.
type percentFlag struct {
	ratio float64
	given bool
}

func (*percentFlag) Type() string { return "PCT" }

func (f *percentFlag) String() string {
	if !f.given {
		return ""
	}
	return fmt.Sprintf("%.6g%%", 100*f.ratio)
}

func (f *percentFlag) Set(text string) error {
	percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	if err != nil || math.IsNaN(percent) || percent < 0 || percent >= 100 {
		return errors.New("want a percentage from 0 to below 100")
	}
	f.ratio, f.given = percent/100, true
	return nil
}

// A printableError keeps names from a file, which its cause may quote, from driving the terminal.
type printableError struct{ error }

func (e printableError) Error() string { return plain.Text(e.error.Error()) }
func (e printableError) Unwrap() error { return e.error }

// withPrintableErrors adapts the body of a command that reads inputs.
func withPrintableErrors(run func(args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		if err := run(args); err != nil {
			return printableError{err}
		}
		return nil
	}
}

// wantFiles checks the number of inputs.
func wantFiles(most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || len(args) > most {
			return fmt.Errorf("got %d files; usage: %s", len(args), cmd.UseLine())
		}
		return nil
	}
}
