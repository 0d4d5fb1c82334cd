//go:build linux

package collector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"lull/recording"
)

const defaultGrace = 5 * time.Second

// earlyLooks are when a new command is looked at, so that one that is over within a slice is still described.
var earlyLooks = []time.Duration{3 * time.Millisecond, 10 * time.Millisecond, 30 * time.Millisecond}

// Run starts a command and records it until it exits. A command that fails is
// no error: see the run's ExitStatus. Once ctx is done, the command gets
// SIGTERM and, after its Grace, SIGKILL; that is no error either.
//
// A nil run means that the command never started, and the error is a
// [*StartError] if the command was at fault. A run with an error means that the
// command ran to its end but could not be recorded or written in full.
func Run(ctx context.Context, command Command, options Options) (*recording.Run, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	launch, err := prepare(command)
	if err != nil {
		return nil, err
	}
	defer launch.close()
	c, err := open(options, recording.Info{Command: slices.Clone(command.Args)})
	if err != nil {
		return nil, err
	}
	if !launch.offersMarks {
		c.builder.Note("The command could not mark phases, since descriptors 3 to 9 were all in use.")
	}
	c.machine.Hint(command.Args, launch.dir)
	pid, err := c.launch(ctx, launch)
	if err != nil {
		c.abandon()
		return nil, err
	}
	c.machine.Observe([]int{pid})

	c.supervise(ctx, command, pid, launch.marks)

	markersRemain := launch.marks.inUse()
	for batch := range launch.marks.drain() {
		c.phases.apply(batch)
	}
	c.source.Exited(pid)
	c.machine.Ending()
	c.cut()
	c.machine.Observe([]int{pid})
	if command.ProcessGroup && ctx.Err() != nil {
		command.signal(pid, unix.SIGKILL) // the zombie still holds the group's id
	}
	c.reap(pid)
	c.noteSurvivors(markersRemain)
	return c.finish()
}

func (c *collector) launch(ctx context.Context, launch *launch) (int, error) {
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if proceed := launch.command.Proceed; proceed != nil {
		if err := proceed(); err != nil {
			return 0, err
		}
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	c.start()
	var forked int
	pid, err := c.source.Launch(func() (pid int, err error) {
		forked, err = withStartingSlack(launch.fork)
		return forked, err
	})
	if err != nil && forked != 0 {
		// The tier could not follow it, and the caller is told that nothing runs.
		launch.command.signal(forked, unix.SIGKILL)
		c.reap(forked)
	}
	return pid, err
}

// supervise records until the command has exited. It leaves the command to be reaped.
func (c *collector) supervise(ctx context.Context, command Command, pid int, marks *markSocket) {
	exited := make(chan time.Duration, 1)
	go func() {
		defer func() { exited <- c.clock.Now() }()
		for errors.Is(unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
		}
	}()
	batches, cancelled, looks := marks.listen(), ctx.Done(), earlyLooks
	look := time.After(looks[0])
	var kill <-chan time.Time
	for {
		if len(exited) > 0 { // before any cut that is due as well
			c.exitedAt = <-exited
			return
		}
		select {
		case c.exitedAt = <-exited:
			return
		case <-c.due.C:
			select {
			case first := <-batches:
				if c.takeMarks(first, batches) {
					continue
				}
			default:
			}
			c.wake()
		case first, open := <-batches:
			if c.takeMarks(first, batches); !open {
				batches = nil
			}
		case <-look:
			c.machine.Observe(family(pid))
			if looks = looks[1:]; len(looks) > 0 {
				look = time.After(looks[0] - c.clock.Now())
			}
		case received := <-command.Signals:
			command.relay(pid, received)
		case <-cancelled:
			c.builder.Note(fmt.Sprintf("The command was stopped before its end: %v.", context.Cause(ctx)))
			command.signal(pid, unix.SIGTERM)
			cancelled, kill = nil, time.After(cmp.Or(command.Grace, defaultGrace))
		case <-kill:
			command.signal(pid, unix.SIGKILL)
		}
	}
}

// takeMarks applies all that wait to be read, since a cut can place only those, and reports whether it has cut for them.
// It stops at a sync, whose answer lets the command go on.
func (c *collector) takeMarks(marks batch, more <-chan batch) (cut bool) {
	awaitsCut := false
	for n := 0; !marks.isSync(); n++ {
		if awaitsCut = c.phases.apply(marks); marks.lines == nil || marks.beforeSync || n == maxBatch {
			break
		}
		marks = <-more
	}
	if cut = awaitsCut && c.phases.mayCut(c.clock.Now()); cut {
		c.tick()
	}
	if marks.isSync() {
		c.phases.apply(marks)
	}
	return cut
}

func (c *collector) reap(pid int) {
	var status unix.WaitStatus
	var usage unix.Rusage
	_, err := unix.Wait4(pid, &status, 0, &usage)
	for errors.Is(err, unix.EINTR) {
		_, err = unix.Wait4(pid, &status, 0, &usage)
	}
	if err != nil {
		c.cutErr = cmp.Or(c.cutErr, fmt.Errorf("cannot learn the command's status: %w", err))
		return
	}
	c.run.ExitStatus = new(status.ExitStatus())
	if status.Signaled() {
		c.run.ExitStatus = new(128 + int(status.Signal()))
	}
	c.run.Usage = &recording.Usage{User: time.Duration(usage.Utime.Nano()), System: time.Duration(usage.Stime.Nano())}
}

// noteSurvivors says so if the command left processes behind. One that the tier
// never saw still shows by holding the descriptor for marks.
func (c *collector) noteSurvivors(markersRemain bool) {
	const mostNames = 5
	names := slices.Compact(slices.Sorted(maps.Values(c.survivors())))
	if len(names) == 0 && !markersRemain {
		return
	}
	if len(names) > mostNames {
		names = append(names[:mostNames], "others")
	}
	var list string
	if len(names) > 0 {
		list = " (" + strings.Join(names, ", ") + ")"
	}
	c.builder.Note("The command left processes running" + list + "; what they did after it exited is not recorded.")
}
