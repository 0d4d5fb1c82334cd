//go:build linux

package recorder

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"sync"

	"golang.org/x/sys/unix"

	"lull/collector"
	"lull/internal/counter"
	"lull/recording"
)

// Config says where and how to record.
type Config struct {
	Path string
	// KeepOlder moves a file that is at Path aside, by adding OlderSuffix to its name.
	KeepOlder bool
	// Options are the defaults of every run. Their Writer is replaced.
	Options collector.Options
	// Progress gets a live line if it is a terminal.
	Progress io.Writer
	// WorkPattern finds the work in a command's output, and WorkCommand prints that of a target.
	WorkPattern *counter.Pattern
	WorkCommand string
}

// A Recorder records runs into one file, on behalf of a user at a terminal.
// From Open to Close it catches the signals that would end the process.
type Recorder struct {
	// Options apply to the next run, and may be changed between runs.
	Options collector.Options

	config   Config
	output   *output
	writer   *recording.Writer
	signals  *signals
	progress *progress
	runs     []*recording.Run
	err      error
	older    string
}

// Open checks the options and that the file can be written. An earlier file is
// replaced only once a workload has started and the first piece has been written.
func Open(config Config) (*Recorder, error) {
	if err := config.Options.Check(); err != nil {
		return nil, err
	}
	out, err := openOutput(config.Path, config.KeepOlder)
	if err != nil {
		return nil, err
	}
	return &Recorder{
		Options: config.Options, config: config, output: out, writer: recording.NewWriter(out),
		signals: catchSignals(), progress: newProgress(config.Progress),
	}, nil
}

// ErrInterrupted is the error of a run that a signal kept from starting.
var ErrInterrupted = errors.New("interrupted")

// Foreground returns a command that has this process's streams and descriptors, as if the shell had started it.
func Foreground(args []string) collector.Command {
	return collector.Command{Args: args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, InheritFiles: true}
}

// Run adds a run of a command to the file, as [collector.Run] does, and passes
// signals on to the command. The title leads the progress line.
func (r *Recorder) Run(ctx context.Context, title string, command collector.Command) (*recording.Run, error) {
	return r.keep(r.run(ctx, command, r.options(title)))
}

func (r *Recorder) run(ctx context.Context, command collector.Command, options collector.Options) (*recording.Run, error) {
	forwarded, stop := r.signals.forward()
	defer stop()
	command.Signals = forwarded
	// Opening a tier takes long enough for a signal to come meanwhile.
	command.Proceed = func() error {
		if r.Interrupted() != 0 {
			return ErrInterrupted
		}
		return nil
	}
	if err := command.Proceed(); err != nil {
		return nil, err
	}
	if pattern := r.config.WorkPattern; pattern != nil {
		var outErr, errErr error
		command.Stdout, outErr = pattern.Tap(command.Stdout)
		command.Stderr, errErr = pattern.Tap(command.Stderr)
		if options.Counter = pattern; outErr != nil || errErr != nil {
			return nil, cmp.Or(outErr, errErr)
		}
	}
	return collector.Run(ctx, command, options)
}

// Attach adds a run of a target to the file, as [collector.Attach] does. A signal ends it.
func (r *Recorder) Attach(ctx context.Context, title string, target collector.Target) (*recording.Run, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-r.signals.first:
			cancel()
		case <-ctx.Done():
		}
	}()
	return r.keep(r.attach(ctx, target, r.options(title)))
}

func (r *Recorder) attach(ctx context.Context, target collector.Target, options collector.Options) (*recording.Run, error) {
	if r.config.WorkCommand != "" {
		polled := counter.Poll(r.config.WorkCommand)
		defer polled.Stop()
		options.Counter = polled
	}
	return collector.Attach(ctx, target, options)
}

// Interrupted returns the status for the first signal that asked to stop, such as 130, or else 0.
func (r *Recorder) Interrupted() int { return r.signals.status() }

// Reraise ends this process by SIGINT if that is what interrupted it, and else
// does nothing. It is for after Close: a shell leaves its loop or script at
// Ctrl-C only if the program died of the signal.
func (r *Recorder) Reraise() {
	if r.Interrupted() == 128+int(unix.SIGINT) {
		runtime.LockOSThread() // a signal to this very thread arrives before the call returns
		defer runtime.UnlockOSThread()
		_ = unix.Tgkill(os.Getpid(), unix.Gettid(), unix.SIGINT)
	}
}

func (r *Recorder) options(title string) collector.Options {
	options := r.Options
	options.Writer = r.writer
	options.KeepSlices = options.KeepSlices || !r.output.regular()
	// In a storm of forks, most of the heap is the table of threads, which stays. It must not double between collections.
	const manyThreads = 10_000
	collectSooner := sync.OnceFunc(func() { debug.SetGCPercent(30) })
	options.OnSlice = func(run *recording.Run, slice *recording.Slice) {
		if len(run.Threads) > manyThreads {
			collectSooner()
		}
		r.progress.update(title, run, slice)
		if r.Options.OnSlice != nil {
			r.Options.OnSlice(run, slice)
		}
	}
	return options
}

func (r *Recorder) keep(run *recording.Run, err error) (*recording.Run, error) {
	r.progress.clear()
	if run == nil {
		return nil, err
	}
	r.runs = append(r.runs, run)
	err = cmp.Or(r.output.flush(), err)
	r.err = cmp.Or(r.err, err)
	return run, err
}

// Close completes the file, or leaves the path as it was if nothing was
// recorded. Its error is the first that befell a run which had started.
func (r *Recorder) Close() error {
	_, err := r.close(false)
	return err
}

// Finish is Close, and returns all that was recorded; nil if that is nothing.
func (r *Recorder) Finish() (*recording.Recording, error) { return r.close(true) }

// Older is for after Close. It returns the new name of the file that was at the path, or "" if none was kept.
func (r *Recorder) Older() string { return r.older }

func (r *Recorder) close(load bool) (whole *recording.Recording, err error) {
	if r.output == nil {
		return nil, r.err
	}
	out := r.output
	r.output = nil
	defer r.signals.release()
	r.progress.close()
	if len(r.runs) > 0 {
		r.err = cmp.Or(r.err, r.writer.Close())
		r.err = cmp.Or(out.flush(), r.err)
	}
	if load && r.err == nil && len(r.runs) > 0 {
		whole = &recording.Recording{Runs: r.runs}
		if out.regular() {
			whole, r.err = out.readBack()
		}
	}
	r.err = cmp.Or(r.err, out.close())
	if out.regular() && out.draft.kept {
		r.older = out.draft.older
	}
	return whole, r.err
}
