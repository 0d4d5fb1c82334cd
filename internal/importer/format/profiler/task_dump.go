package profiler

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// TaskDump reads the kernel's stacks of blocked tasks: its reports of hung
// tasks, those of SysRq-W and SysRq-T, and /proc/PID/stack. Each stack counts once.
type TaskDump struct {
	profile *result.Profile
	// task and state are of the last header, until its stack has been read.
	task, state string
	longest     float64 // seconds for which a task was reported hung
}

var (
	dumpHung = regexp.MustCompile(`\btask (.+):\d+ blocked (?:in I/O wait )?for more than (\d+) seconds`)
	dumpTask = regexp.MustCompile(`^\s*(?:task:(.+?)\s+state:([A-Z])|(\S.{0,15}?)\s+([DRSI])(?:\s+running task)?(?:\s+[0-9a-f]{8,16})?\s*\d+\s+\d+\s+\d+ 0x[0-9a-f]{8}\s*$)`)
	// dumpFrame matches a frame of x86, arm64 and powerpc, or the callee in one of 32-bit Arm.
	dumpFrame = regexp.MustCompile(`^\s*(?:\[<?[0-9a-f]+>?\] )*(\? )?(?:\(?([\w.$]+)(?:\+0x[0-9a-f]+/0x[0-9a-f]+)?(?: \[(\w+)\])?\)? from \[?<?[\w.]+|([\w.$]+)\+0x([0-9a-f]+)/0x([0-9a-f]+)(?: \[(\w+)[^\]]*\])?)`)
	dumpOther = regexp.MustCompile(`^\s*(?:Call [Tt]race:|</?(?:TASK|IRQ|EOI)>|(?:Not tainted|Tainted:) |"echo 0 > |(?:[RE][A-Z]{2}|R\d\d|Code|Workqueue): |(?i:sysrq ?:)|task\s+PC stack)`)
	// dumpRoot matches the outermost frames, which part stacks that follow one another directly.
	dumpRoot = regexp.MustCompile(`^(?:entry_SYSCALL|system_call_fastpath|ret_from_fork_asm|el0t_64_sync$|ret_fast_syscall)`)
)

func (d *TaskDump) Read(in *paste.Lines, doc *result.Document) bool {
	if isDumpFrame(in.Text) {
		d.readStack(in, doc)
		return true
	}
	if strings.Contains(in.Text, " blocked ") {
		if m := dumpHung.FindStringSubmatch(in.Text); m != nil {
			d.task, d.state, d.longest = m[1], "D", max(d.longest, scan.Number(m[2]))
			return true
		}
	}
	if strings.Contains(in.Text, "state:") || strings.Contains(in.Text, " 0x") {
		if m := dumpTask.FindStringSubmatch(in.Text); m != nil {
			d.task, d.state = m[1]+m[3], m[2]+m[4]
			return true
		}
	}
	return (d.profile != nil || d.state != "") && dumpOther.MatchString(in.Text)
}

func isDumpFrame(line string) bool {
	return len(line) < scan.MaxRowBytes && strings.Contains(line, "/0x") && !strings.Contains(line, ";") && dumpFrame.MatchString(line)
}

func (d *TaskDump) readStack(in *paste.Lines, doc *result.Document) {
	first, task, state := in.Number, d.task, d.state
	d.task, d.state = "", ""
	fromProc := state == "" && (strings.Contains(in.Text, "[<0>]") || strings.Contains(doc.Command.Text, "/stack"))
	frames, guessed := readDumpFrames(in, doc)
	const nearTop = 4
	switched := slices.ContainsFunc(frames[:min(len(frames), nearTop)], func(f recording.Frame) bool { return isSwitch(f.Function) })
	switch {
	case state != "" && state != "D":
		return // SysRq-T lists the running and the idle too
	case len(frames) == 0:
		doc.LeaveOut(first, "no address in this stack is that of a call")
		return
	case !switched && !fromProc && state == "":
		doc.LeaveOut(first, "this kernel backtrace is not that of a blocked task")
		return
	case !switched: // /proc leaves the scheduler's frames out
		frames = slices.Insert(frames, 0, recording.Frame{Function: "schedule", Kernel: true})
	}
	if d.profile == nil {
		d.profile = doc.NewProfile("task dump", fact.CountsBlocked)
		d.profile.Waits = true
		d.profile.WeighNominally(fact.CountsBlocked, "stack", result.NominalPeriod)
	}
	if guessed {
		d.profile.Note("The kernel marks the frames of a stack with \"?\", as it does without frame pointers. They are read all the same, and some may be stale.")
	}
	d.profile.AddFrames(task, 1, 0, frames...)
}

// readDumpFrames skips stale addresses. Those marked "?" may be so, and are used only if the
// others tell nothing. One at the very start or end of a function is a pointer, and no call.
func readDumpFrames(in *paste.Lines, doc *result.Document) (frames []recording.Frame, guessed bool) {
	var all []recording.Frame
	for ; ; in.Next() {
		m := dumpFrame.FindStringSubmatch(in.Text)
		frame := recording.Frame{Function: m[2] + m[4], Module: m[3] + m[7], Kernel: true}
		if offset, size := m[5], m[6]; offset == "" || offset != "0" && offset != size {
			if all = append(all, frame); m[1] == "" {
				frames = append(frames, frame)
			}
		}
		if len(all) > result.MaxStackDepth {
			doc.Fail(result.ErrDeepStack)
		}
		if isRoot := m[1] == "" && dumpRoot.MatchString(frame.Function); !isDumpFrame(in.Peek()) || isRoot && !strings.Contains(in.Peek(), "? ") {
			break
		}
	}
	if scan.All(frames, func(f recording.Frame) bool { return isSwitch(f.Function) || dumpRoot.MatchString(f.Function) }) {
		return all, len(all) > len(frames)
	}
	return frames, false
}

func (d *TaskDump) Finish(*result.Document) {
	if d.profile != nil && d.longest > 0 {
		d.profile.Set("blocked for", fmt.Sprintf("more than %g s", d.longest))
		d.profile.Note(fmt.Sprintf("The kernel reports that a task had been blocked for more than %g s.", d.longest))
	}
}
