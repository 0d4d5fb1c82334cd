//go:build linux

package prove

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/internal/experiment/prove/live"
	"lull/internal/text/shell"
	"lull/internal/tunable"
)

const (
	leastGain = 0.1   // of the wall time; less is not worth changing a machine for
	mostSaved = 0.999 // of the wall time; a prediction stays finite
)

func (s *Session) choose() error {
	for _, idea := range s.Ideas {
		if idea.byName() {
			if err := s.planIdea(idea); err != nil {
				return err
			}
		}
	}
	var err error
	if s.Difference != nil {
		err = s.planDifferences()
	} else if s.Ideas == nil {
		err = s.planRoots()
	}
	for i := range s.steps {
		s.predict(&s.steps[i])
	}
	return err
}

// add plans a change, and locks its setting.
func (s *Session) add(setting live.Setting, value string) error {
	change := Change{Path: setting.Path(), New: value}
	if s.startsWith(setting) {
		present, _ := s.recorded("", tunable.Affinity)
		change.Base = present.Value
		s.steps = append(s.steps, step{change, setting})
		return tunable.Check(setting.Name(), value, change.Base)
	}
	err := s.guard.Lock(setting)
	if err == nil {
		change.Base, err = setting.Read()
	}
	if err = cmp.Or(err, setting.Check(value)); err != nil {
		return err
	}
	if !slices.ContainsFunc(s.steps, func(known step) bool { return known.Change == change }) {
		s.steps = append(s.steps, step{change, setting})
	}
	return nil
}

// startsWith reports whether a setting is one that the command is started with, and so needs no putting back.
func (s *Session) startsWith(setting live.Setting) bool {
	return s.Command != nil && setting.Name() == tunable.Affinity
}

// find takes a file, a global setting's name or the affinity's.
func (s *Session) find(path, value string) (live.Setting, error) {
	if path == tunable.Affinity && s.Target.Find != nil {
		return live.Setting{}, errors.New("the affinity can be put back only with --pid or --cgroup")
	}
	if path == tunable.Affinity {
		return live.AffinityOf(s.Target), nil
	}
	return live.Find(path, value)
}

// offer is add for a change that is Lull's own idea. One that cannot be made is skipped, unless another trial is in the way.
func (s *Session) offer(path, value string) error {
	setting, err := s.find(path, value)
	if err == nil && setting.Place() == tunable.Machine {
		err = fmt.Errorf("it holds for the whole machine, so it needs --set %s", shell.Quote(setting.Name()+"="+value))
	}
	if err == nil {
		err = s.add(setting, value)
	}
	if errors.Is(err, live.ErrBusy) {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err != nil {
		s.skip(path, err.Error())
	}
	return nil
}

func (s *Session) skip(setting, reason string) {
	if skip := (Skip{setting, reason}); !slices.Contains(s.result.Skipped, skip) {
		s.result.Skipped = append(s.result.Skipped, skip)
	}
}

// actions returns those of a kind among the roots' that are worth trying, largest gain first.
func (s *Session) actions(kind action.Kind) (all []action.Action) {
	for _, root := range s.report.Roots {
		for _, a := range root.Actions {
			if a.Kind == kind && a.MaxGain >= leastGain && !slices.ContainsFunc(all, func(known action.Action) bool { return known.Text == a.Text }) {
				all = append(all, a)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b action.Action) int { return cmp.Compare(b.MaxGain, a.MaxGain) })
	return all
}

func (s *Session) planRoots() error {
	for _, a := range s.actions(action.KindSetting) {
		if a.Setting == nil || a.Setting.Path == "" {
			continue
		}
		if path, value := proposal(*a.Setting); value == "" {
			s.skip(path, "Lull knows no better value, so it needs --set "+shell.Quote(path+"=VALUE"))
		} else if err := s.offer(path, value); err != nil {
			return err
		}
	}
	return s.planAffinity()
}

// proposal returns the value that an action proposes, or else the one that lifts its limit.
func proposal(setting action.Setting) (path, value string) {
	folder := filepath.Dir(setting.Path)
	switch setting.Name {
	case "max_bytes": // a view of the same bound, in which no number means none
		return folder + "/max_ratio", tunable.Lifted("max_ratio", "")
	case "memory.limit_in_bytes": // it may not pass the limit on memory and swap together
		text, _ := os.ReadFile(folder + "/memory.memsw.limit_in_bytes")
		if both := strings.TrimSpace(string(text)); tunable.Bytes(both) < 1<<62 {
			return setting.Path, both
		}
	}
	device, _, _ := strings.Cut(setting.Present, " ")
	return setting.Path, cmp.Or(setting.Proposed, tunable.Lifted(setting.Name, device))
}

// planAffinity offers every CPU to a service that queues for the few that it may use. A command's affinity is its own doing.
func (s *Session) planAffinity() error {
	allowed, _ := s.recorded("", tunable.Affinity)
	online, _ := s.recorded("", "cpu/online")
	if s.Command != nil || s.queued() < leastGain || allowed.Value == online.Value {
		return nil
	}
	return s.offer(tunable.Affinity, online.Value)
}

// queued is the share of the time in which the workload itself waits behind other tasks.
func (s *Session) queued() (share float64) {
	for _, entry := range s.report.Ledger {
		if entry.Cause == cause.RunQueue {
			share += entry.Share
		}
	}
	return share
}

// predict takes a step's bound from the action on its setting, if there is one.
func (s *Session) predict(step *step) {
	bound := func(saved float64) *float64 { return new(1/(1-min(saved, mostSaved)) - 1) }
	if step.setting.Name() == tunable.Affinity && s.queued() >= leastGain {
		step.PredictedChange = bound(s.queued())
	}
	for _, a := range s.actions(action.KindSetting) {
		if a.Setting == nil || a.Setting.Path == "" {
			continue
		}
		path, value := proposal(*a.Setting)
		if advised, err := live.Find(path, value); err == nil && advised.Is(step.setting) {
			step.PredictedChange, step.TradeOff = bound(a.MaxGain), a.TradeOff
			return
		}
	}
}

// suggestProgram lists the changes that only the program's author can make.
func (s *Session) suggestProgram() {
	for _, a := range s.actions(action.KindProgram) {
		s.result.Program = append(s.result.Program, a.Text)
	}
	if s.result.Program == nil {
		return
	}
	s.result.AB = "lull ab --base 'CLIENT OF THE OLD BUILD' --new 'CLIENT OF THE NEW BUILD'"
	if s.Command != nil {
		s.result.AB = "lull ab --base " + shell.Quote(s.commandLine()) + " --new 'CHANGED COMMAND'"
	}
	if s.Prepare.Line != "" {
		s.result.AB += " --prepare " + shell.Quote(s.Prepare.Line)
	}
}
