package recording

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"
)

// Read reads a recording. One that was cut short is read up to the cut, with a
// sentence in Warnings; its last run then loses the figures that describe it
// whole, as in [Run.Window]. Input of another kind gives [ErrForeign].
//
// The result holds at least one run. In each, every ID is in range, Stacks and
// Threads have their entry 0, slices are in order, no time is negative, and
// work is finite.
func Read(in io.Reader) (*Recording, error) { return read(in, nil) }

// read keeps every slice as it is, unless it has a fitter.
func read(in io.Reader, fit *fitter) (*Recording, error) {
	buffered := bufio.NewReaderSize(in, 64<<10)
	format, err := readFileHeader(buffered)
	if err != nil {
		return nil, err
	}
	unpacker, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
		zstd.WithDecoderMaxMemory(maxChunkSize), zstd.WithDecodeAllCapLimit(true))
	if err != nil {
		return nil, err
	}
	defer unpacker.Close()

	r := reader{format: format, zstd: unpacker, fit: fit, budget: budget{fileSize: int64(fileHeaderSize)}}
	err = r.readChunks(buffered)
	cut := errors.Is(err, errCut)
	switch {
	case cut && len(r.Runs) == 0:
		return nil, fmt.Errorf("%w before its first run", errCut)
	case cut:
		r.noteCut()
	case err != nil:
		return nil, err
	case len(r.Runs) == 0:
		return nil, errNoRun
	default:
		if _, err := buffered.ReadByte(); err == nil {
			r.Warnings = append(r.Warnings, "The file goes on after the end of the recording; the rest was ignored.")
		}
	}
	for _, run := range r.Runs {
		if err := finishRun(run); err != nil {
			return nil, err
		}
		if format == 2 {
			markParked(run)
		}
	}
	if fit != nil {
		fit.finish(r.Runs)
	}
	return &Recording{Runs: r.Runs, Warnings: r.Warnings}, nil
}

type reader struct {
	Recording
	format uint16
	zstd   *zstd.Decoder
	budget budget
	raw    []byte
	fit    *fitter
}

func (r *reader) readChunks(in io.Reader) error {
	var buffer bytes.Buffer
	for {
		offset := r.budget.fileSize
		c, err := readChunk(in, r.format, &buffer)
		if err == nil {
			if c.kind == kindEnd {
				return nil
			}
			r.budget.fileSize += c.fileSize()
			err = r.apply(c)
		}
		if err != nil {
			return fmt.Errorf("chunk at byte %d: %w", offset, err)
		}
	}
}

// chunkReaders consume a payload of each kind, or one record of it.
var chunkReaders = map[byte]func(*decoder, *Run){
	kindRun:     readInfo,
	kindInfo:    readInfo,
	kindFrames:  func(d *decoder, run *Run) { run.Frames = append(run.Frames, d.frame()) },
	kindSeries:  func(d *decoder, run *Run) { run.Series = append(run.Series, d.series()) },
	kindObjects: func(d *decoder, run *Run) { run.Objects = append(run.Objects, d.object()) },
	kindStacks:  readStack,
	kindThreads: readThread,
	kindSlices:  readSlice,
}

func (r *reader) apply(c chunk) error {
	read, known := chunkReaders[c.kind]
	if !known {
		return nil
	}
	if c.kind == kindRun {
		r.Runs = append(r.Runs, &Run{})
	}
	if len(r.Runs) == 0 {
		return errors.New("data comes before the first run")
	}
	if err := r.unpack(c); err != nil {
		return err
	}
	d, run := decoder{data: r.raw, format: r.format, budget: &r.budget}, r.Runs[len(r.Runs)-1]
	if c.kind == kindRun || c.kind == kindInfo {
		read(&d, run)
	}
	for d.more() {
		if d.record(func() { read(&d, run) }); c.kind == kindSlices && r.fit != nil && d.err == nil {
			r.fit.take(r.Runs, &run.Slices[len(run.Slices)-1])
		}
	}
	return d.err
}

func (r *reader) unpack(c chunk) (err error) {
	if err := r.budget.spend(int64(c.rawSize)); err != nil {
		return err
	}
	// The decoder stops at the buffer's capacity, whatever the frame claims.
	r.raw, err = r.zstd.DecodeAll(c.stored, slices.Grow(r.raw[:0], c.rawSize))
	if err != nil {
		return fmt.Errorf("cannot decompress: %w", err)
	}
	if len(r.raw) != c.rawSize || c.rawSize == 0 {
		return errors.New("the data is empty or not of the stated size")
	}
	return nil
}

func readInfo(d *decoder, run *Run) {
	if d.spend(infoCost(d.data)); d.err != nil {
		return
	}
	d.at = len(d.data)
	run.Info = Info{}
	if err := json.Unmarshal(d.data, &run.Info); err != nil {
		// The parser may quote the input at any length.
		d.fail(fmt.Errorf("the run's description is malformed: %.200q", err.Error()))
	}
	d.fail(run.check())
}

func readStack(d *decoder, run *Run) {
	stack := d.stack()
	d.fail(run.checkStack(len(run.Stacks), stack))
	run.Stacks = append(run.Stacks, stack)
}

func readThread(d *decoder, run *Run) {
	switch id, thread := d.thread(); {
	case within(id, run.Threads):
		run.Threads[id] = thread
	case int(id) == len(run.Threads):
		run.Threads = append(run.Threads, thread)
	default:
		d.fail(fmt.Errorf("thread %d comes before thread %d", id, len(run.Threads)))
	}
}

func readSlice(d *decoder, run *Run) {
	var previousEnd time.Duration
	if len(run.Slices) > 0 {
		previousEnd = run.End()
	}
	slice := d.slice()
	d.fail(run.checkSlice(&slice, previousEnd))
	run.Slices = append(run.Slices, slice)
}

func (r *reader) noteCut() {
	run := r.Runs[len(r.Runs)-1]
	for id := range run.Threads {
		if thread := &run.Threads[id]; !within(thread.Leader, run.Threads) {
			thread.Leader = ThreadID(id) // the leader lay beyond the cut
		}
	}
	// Work that was declared for the whole run must not be credited to a part of it.
	// An imported run has its own clock in its phases, and needs no slices.
	if run.Tier != TierImported {
		var end time.Duration
		if len(run.Slices) > 0 {
			end = run.End()
		}
		run.clip(0, end)
	}
	r.Warnings = append(r.Warnings, fmt.Sprintf(
		"The recording is cut short or still being written; it was read up to %.1f s of run %d.",
		run.End().Seconds(), len(r.Runs)))
}

// finishRun checks the threads last, since a leader may follow those that it leads.
func finishRun(run *Run) error {
	if len(run.Stacks) == 0 {
		run.Stacks = []Stack{nil}
	}
	if len(run.Threads) == 0 {
		run.Threads = []Thread{{Outside: true}}
	}
	for id := range run.Threads {
		if err := run.checkThread(id); err != nil {
			return err
		}
	}
	return nil
}
