package profiler

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// Folded reads lines of "outer;inner;leaf COUNT", and the differential form with two counts.
type Folded struct {
	profiles  []*result.Profile // one for each count of a line
	firstLine int
	austin    bool
	// single holds the lines of one frame just read. They count only if a longer stack follows.
	single     []string
	singleLine int
}

var (
	austinThread = regexp.MustCompile(`^[PT][\d:]+$`)
	frameOffset  = regexp.MustCompile(`\+0x[0-9a-f]+(?: \[[^\]]*\])?$`)
	// notFolded matches the start of prose or of a shell command that has a semicolon and ends in a number.
	notFolded = regexp.MustCompile(`^#|^[^;]*; |^[^;]*[$#] |^(?:sync|sleep \d+|cd \S+);`)
)

// fewestStacksAmongOthers keeps a stray line of code in a mail from passing for its profile.
const fewestStacksAmongOthers = 3

// kernelEntries begin the kernel's part of a stack whose frames are not marked.
var kernelEntries = []string{
	"entry_SYSCALL", "entry_SYSENTER", "do_syscall_64", "system_call", "ret_from_fork", "ret_from_intr", "asm_exc_", "asm_sysvec_",
	"asm_common_interrupt", "el0t_64_", "el0_sync", "el0_svc", "el1h_64_", "secondary_startup_64", "common_startup_64", "cpu_startup_entry",
	"page_fault", "async_page_fault", "apic_timer_interrupt", "tracesys", "int_ret_from_sys_call", "retint_",
}

func cutCount(line string) (rest string, count float64, ok bool) {
	line = strings.TrimSpace(line)
	at := strings.LastIndexAny(line, " \t")
	if at < 0 {
		return "", 0, false
	}
	count, ok = scan.ParseNumber(line[at+1:])
	return strings.TrimSpace(line[:at]), count, ok
}

func hasTwoCounts(line string) bool {
	rest, _, first := cutCount(line)
	_, _, second := cutCount(rest)
	return first && second
}

func (f *Folded) Read(in *paste.Lines, doc *result.Document) bool {
	if strings.HasPrefix(in.Text, "# austin:") {
		f.austin = true
	}
	stack, _, ok := cutCount(in.Text)
	if !ok || notFolded.MatchString(stack[:min(len(stack), scan.MaxRowBytes)]) {
		return false
	}
	if f.singleLine != in.Number-1 {
		f.single = nil
	}
	if !strings.Contains(stack, ";") && !isCause(stack) {
		if !strings.Contains(stack, " ") || hasTwoCounts(in.Text) && strings.Count(stack, " ") == 1 {
			f.single, f.singleLine = append(f.single, in.Text), in.Number
		}
		return false
	}
	if f.profiles == nil {
		f.firstLine = in.Number
		if _, _, more := cutCount(in.Peek()); hasTwoCounts(in.Text) && (!more || hasTwoCounts(in.Peek())) {
			f.profiles = []*result.Profile{doc.NewProfile("folded stacks", "before"), doc.NewProfile("folded stacks", "after")}
		} else {
			f.profiles = []*result.Profile{doc.NewProfile("folded stacks", "")}
		}
	}
	for _, line := range f.single {
		f.add(line, doc)
	}
	for f.single = nil; ; in.Next() {
		f.add(in.Text, doc)
		if _, _, more := cutCount(in.Peek()); !more || strings.HasPrefix(in.Peek(), "#") {
			break
		}
	}
	if next := in.Peek(); strings.Contains(next, ";") && !strings.ContainsAny(strings.TrimSpace(next), " \t") {
		doc.LeaveOut(in.Number+1, "this stack has no count")
	}
	return true
}

func (f *Folded) add(line string, doc *result.Document) {
	var counts [2]float64
	for i := len(f.profiles) - 1; i >= 0; i-- {
		var ok bool
		if line, counts[i], ok = cutCount(line); !ok {
			doc.Fail(errors.New("this stack has one count, but those before it have two"))
		}
	}
	if strings.Count(line, ";") >= result.MaxStackDepth {
		doc.Fail(result.ErrDeepStack)
		return
	}
	thread, frames := f.frames(strings.Split(line, ";"))
	slices.Reverse(frames)
	for i, p := range f.profiles {
		p.AddFrames(thread, counts[i], 0, frames...)
	}
}

// frames reads a stack's names, outermost first.
func (f *Folded) frames(names []string) (thread string, frames []recording.Frame) {
	for f.austin && len(names) > 1 && austinThread.MatchString(names[0]) {
		thread, names = strings.TrimSpace(thread+" "+names[0]), names[1:]
	}
	if len(names) > 2 && isCause(names[0]) && !strings.HasSuffix(names[1], "_[k]") { // Lull's own: cause;process;...
		thread, names = names[1], slices.Concat(names[:1], names[2:])
	}
	frames = make([]recording.Frame, 0, len(names))
	kernel := false
	for i, name := range names {
		// bcc puts "-" between the user's frames and the kernel's, and either mark before a waker's stack.
		if name == "--" || name == "-" && i > 0 && isSwitch(names[i-1]) {
			break
		}
		if name == "-" {
			kernel = true
			continue
		}
		name, marked := strings.CutSuffix(name, "_[k]")
		for _, suffix := range []string{"_[j]", "_[i]", "_[w]"} {
			name = strings.TrimSuffix(name, suffix)
		}
		if strings.Contains(name, "+0x") {
			name = frameOffset.ReplaceAllString(name, "")
		}
		kernel = kernel || marked || slices.ContainsFunc(kernelEntries, func(entry string) bool { return strings.HasPrefix(name, entry) })
		if name == "" {
			name = recording.UnknownFunction
		}
		frames = append(frames, recording.Frame{Function: name, Kernel: kernel})
	}
	return thread, frames
}

// isSwitch reports whether a function is where a thread leaves the CPU.
func isSwitch(function string) bool {
	function, _, _ = strings.Cut(strings.TrimLeft(function, "_"), ".")
	return function == "schedule" || strings.HasPrefix(function, "finish_task_switch") || strings.HasPrefix(function, "preempt_schedule") ||
		strings.HasPrefix(function, "switch_to") || strings.HasSuffix(function, "_sched_switch") || function == "schedule_[k]"
}

var causes = cause.All()

func isCause(name string) bool { return slices.Contains(causes, cause.Cause(name)) }

// Finish settles the unit of the counts, which the format does not state.
func (f *Folded) Finish(doc *result.Document) {
	if len(f.profiles) > 0 && len(f.profiles[0].Entries) < fewestStacksAmongOthers && doc.Size()-doc.SizeAtBegin > len(f.profiles) {
		doc.Profiles = slices.DeleteFunc(doc.Profiles, func(p *result.Profile) bool { return slices.Contains(f.profiles, p) })
		doc.LeaveOut(f.firstLine, "this line is like a folded stack, but stands nearly alone among other results")
		return
	}
	for _, p := range f.profiles {
		run := p.Tables.Run
		var switched float64
		own := true
		for _, e := range p.Entries {
			stack := run.Stacks[e.Stack]
			own = own && len(stack) > 0 && isCause(run.Frames[stack[len(stack)-1]].Function)
			if slices.ContainsFunc(stack[:min(len(stack), 4)], func(id recording.FrameID) bool { return isSwitch(run.Frames[id].Function) }) {
				switched += e.Weight
			}
		}
		switch {
		case own:
			p.WeighIn("nanoseconds")
			p.Waits = true
		case f.austin:
			p.WeighIn("microseconds")
			p.Note("austin samples waiting threads too unless told otherwise, and their time is shown as that of user code.")
		case switched > 0.98*p.Weight:
			p.WeighIn("microseconds")
			p.Waits = true
			p.Note("The stacks end in the scheduler, so this is read as an off-CPU profile in microseconds, as bcc writes it. It adds up all threads' waits, idle ones too, and has no time on a CPU.")
			nameThreadsByRoot(p)
		default:
			p.WeighNominally("samples", "sample", result.NominalPeriod)
			p.Note("Folded stacks do not say what was sampled. If it was the CPU, the time that threads spent waiting is missing.")
		}
	}
}

// nameThreadsByRoot is for stacks whose outermost frame is the task's name.
func nameThreadsByRoot(p *result.Profile) {
	run := p.Tables.Run
	for i, e := range p.Entries {
		if stack := run.Stacks[e.Stack]; len(stack) > 1 {
			if root := run.Frames[stack[len(stack)-1]]; !root.Kernel {
				p.Entries[i].Thread = p.Thread(root.Function)
			}
		}
	}
}
