//go:build linux

package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"lull/analyze"
	"lull/internal/experiment/ab"
	"lull/internal/experiment/prove"
	"lull/internal/experiment/prove/live"
	"lull/internal/experiment/recorder"
	"lull/internal/render"
	"lull/internal/render/doc"
	"lull/internal/text/plain"
)

func (f *proveFlags) run(ctx context.Context, con *console) error {
	f.record.output = os.DevNull
	rec, err := f.record.open(con)
	if err != nil {
		return err
	}
	defer rec.Reraise()
	defer rec.Close()
	ctx, release := untilSignal(ctx)
	defer release()
	s := &f.session
	defer s.Close()
	s.Shell = ab.Shell{Recorder: rec, Input: ab.InputFrom(con.in)}
	if f.showOutput {
		s.Shell.Output = os.Stderr
	}
	s.Trial.Options = analyze.Options{Work: rec.Options.Work, Margin: cmp.Or(f.margin.ratio, prove.DefaultMargin)}
	if !f.record.quiet {
		s.Progress = func(change prove.Change, pairs int, diff *analyze.Diff) {
			fmt.Fprintln(con.err, plain.Text("lull: "+filepath.Base(change.Path)+" = "+change.New+", "+pairProgress("pair", pairs, diff)))
		}
	}

	err = f.prove(ctx, con)
	if errors.Is(err, live.ErrLeft) {
		return exitError{statusFailed, err}
	}
	if status := rec.Interrupted(); status != 0 && err != nil {
		return exitError{status, recorder.ErrInterrupted}
	}
	return err
}

// putBackLeftovers undoes what a killed lull prove left, and counts the settings. The error is of what is still left.
func putBackLeftovers(con *console) (int, error) {
	restored, err := live.Recover()
	for _, left := range restored {
		fmt.Fprintln(con.err, plain.Text(fmt.Sprintf("lull: an earlier trial left %s at %s. It is back at %s.", left.Setting, left.Is, left.Was)))
	}
	return len(restored), err
}

// undoOnly is lull prove --undo.
func undoOnly(con *console) error {
	count, err := putBackLeftovers(con)
	if err != nil {
		return exitError{statusFailed, err}
	}
	// What is left now is root's, or a running trial's.
	if left, err := live.Leftovers(); err != nil || len(left) > 0 {
		return exitError{statusFailed, errors.New("a trial that is still running, or is root's, has a setting changed: see lull doctor")}
	}
	if count == 0 {
		fmt.Fprintln(con.err, "lull: there is nothing to put back")
	}
	return nil
}

// prove shows the trials that were finished, however it ends.
func (f *proveFlags) prove(ctx context.Context, con *console) error {
	s := &f.session
	if _, err := putBackLeftovers(con); err != nil {
		fmt.Fprintln(con.err, "lull:", err) // other disks and cgroups can still be tried
	}
	if err := s.Shell.Untimed(ctx, f.setup); err != nil {
		return err
	}
	plan, err := s.Plan(ctx)
	if err != nil {
		return err
	}
	if len(plan.Changes) > 0 {
		if err := f.consent(ctx, con, planDocument(s, plan)); err != nil {
			return err
		}
	}
	if err = s.Run(ctx); err != nil && len(s.Result().Trials) == 0 {
		return err
	}
	if f.json {
		return errors.Join(err, render.WriteJSON(con.out, s.Result()))
	}
	if len(s.Result().Trials) > 0 && !f.record.quiet {
		fmt.Fprintln(con.err)
	}
	return errors.Join(err, render.Document(con.out, resultDocument(s, err == nil), render.Options{Color: render.WantsColor(con.out)}))
}

// consent shows the plan, and returns an error unless the user agrees to it.
func (f *proveFlags) consent(ctx context.Context, con *console, plan *doc.Document) error {
	in, isFile := con.in.(*os.File)
	canAsk, out := isFile && term.IsTerminal(int(in.Fd())), con.err
	if !f.yes && !canAsk && !f.json {
		out = con.out // the plan is all that comes of it
	}
	if err := render.Document(out, plan, render.Options{Color: render.WantsColor(out)}); err != nil {
		return err
	}
	fmt.Fprintln(con.err)
	if f.yes {
		return nil
	}
	if !canAsk {
		return errors.New("nothing was changed: there is no terminal to ask on, so give --yes to carry out this plan")
	}
	fmt.Fprint(con.err, "Go ahead? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n') // the end of input is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case word := <-answer:
		if word != "y" && word != "yes" {
			return errors.New("nothing was changed")
		}
	}
	return nil
}
