package redact

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/recording"
)

var (
	// These are the same on every machine, and the analysis tells a program's own calls by them.
	commonModule   = regexp.MustCompile(`^(?:(?:lib(?:c|pthread|aio|uring)|ld)(?:-[\d.]+|-linux[\w-]*|[.-]musl-\w+)?\.so[.\d]*|\[vdso\])$`)
	commonFunction = regexp.MustCompile(`^(?:runtime|syscall|os|internal/(?:poll|runtime|syscall)[a-z/]*|golang\.org/x/sys/unix)\.[\w.()*]+$`)
)

// frames replaces the functions and libraries of all programs. Only the workload's programs keep the names of their files.
func (s *scrubber) frames(run *recording.Run) {
	kernel := unmarkedKernelFrames(run)
	for id := range run.Frames {
		frame := &run.Frames[id]
		if frame.Kernel || kernel[id] {
			continue
		}
		if frame.Line = 0; frame.Module != "" {
			frame.Module = path.Base(frame.Module)
		}
		if commonModule.MatchString(frame.Module) {
			continue
		}
		standsIn := frame.Function == recording.UnknownFunction || frame.Function == recording.UnlistedFunction
		if !standsIn && !commonFunction.MatchString(frame.Function) {
			frame.Function = s.alias("function", frame.Function)
		}
		switch {
		case s.programs[frame.Module], frame.Module == "[jit]", frame.Module == "[anon]":
			frame.Module = s.text(frame.Module)
		case strings.Contains(frame.Module, ".so"):
			frame.Module = s.alias("module", frame.Module) + ".so"
		default:
			frame.Module = s.alias("module", frame.Module)
		}
	}
}

// unmarkedKernelFrames finds the frames of an imported profile that are known as the
// kernel's or as causes only by their names, on which the whole ledger then rests.
func unmarkedKernelFrames(run *recording.Run) []bool {
	kernel := make([]bool, len(run.Frames))
	if run.Tier != recording.TierImported {
		return kernel
	}
	classifier, causes := classify.New(), cause.All()
	var frames []recording.Frame
	for _, stack := range run.Stacks {
		frames = frames[:0]
		for _, id := range stack {
			frames = append(frames, run.Frames[id])
		}
		if root := len(stack) - 1; root >= 0 && slices.Contains(causes, cause.Cause(frames[root].Function)) {
			kernel[stack[root]], frames = true, frames[:root]
		}
		if slices.ContainsFunc(frames, func(f recording.Frame) bool { return f.Kernel }) {
			continue
		}
		// The kernel's frames come first. More rules apply to a lone frame, as of a flat profile, so none is left alone.
		const deepest = 128
		count := min(len(frames), deepest)
		if len(frames) > 1 {
			frames = append(frames, recording.Frame{})
		}
		for i := 0; i < count && classifier.ProfiledOnCPU(frames[i:]) != cause.User; i++ {
			kernel[stack[i]] = frames[i].Module == ""
		}
	}
	return kernel
}
