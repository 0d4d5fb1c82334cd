package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"time"
)

// A Writer writes a recording piece by piece, so that a recorder that is
// killed leaves a readable file. It is not safe for concurrent use.
type Writer struct {
	out     chunkWriter
	seed    maphash.Seed
	written written
}

// written is how much of the current run the file holds.
type written struct {
	run                             *Run
	info                            []byte
	frames, stacks, series, objects int
	threads                         []uint64 // hashes, which take a fifteenth of the memory of copies
	end                             time.Duration
}

// NewWriter returns a Writer that writes nothing until the first Append.
func NewWriter(out io.Writer) *Writer {
	return &Writer{out: chunkWriter{out: out}, seed: maphash.MakeSeed()}
}

// Append writes what the run's Info and tables gained or changed since the
// last call, and then the given slices; it ignores run.Slices. Info and threads
// may change in any way, and the other tables only grow. A run other than that
// of the last call begins a new run in the file.
//
// Nothing stays buffered. If the data is invalid, nothing is written and the
// Writer stays usable; after any other error every call fails.
func (w *Writer) Append(run *Run, slices []Slice) error {
	if w.out.err != nil {
		return w.out.err
	}
	had, infoKind := w.written, byte(kindInfo)
	if run != had.run {
		had, infoKind = written{run: run}, kindRun
	}
	info, err := json.Marshal(&run.Info)
	if err == nil {
		err = had.checkAdditions(slices)
	}
	if err != nil {
		return fmt.Errorf("cannot store the run: %w", err)
	}

	if !bytes.Equal(info, had.info) {
		w.out.write(infoKind, info, infoCost(info))
	}
	writeRecords(&w.out, kindFrames, run.Frames[had.frames:], (*encoder).frame)
	writeRecords(&w.out, kindStacks, run.Stacks[had.stacks:], (*encoder).stack)
	writeRecords(&w.out, kindSeries, run.Series[had.series:], (*encoder).series)
	writeRecords(&w.out, kindObjects, run.Objects[had.objects:], (*encoder).object)
	writeRecords(&w.out, kindThreads, had.updateThreads(w.seed), func(e *encoder, id ThreadID) {
		e.thread(id, run.Threads[id])
	})
	writeRecords(&w.out, kindSlices, slices, (*encoder).slice)

	had.info, had.frames, had.stacks, had.series = info, len(run.Frames), len(run.Stacks), len(run.Series)
	if had.objects = len(run.Objects); len(slices) > 0 {
		had.end = slices[len(slices)-1].End
	}
	w.written = had
	return w.out.err
}

// Close writes the end marker. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.written.run == nil {
		return errNoRun
	}
	w.out.writeStored(chunk{kind: kindEnd})
	err := w.out.err
	if err == nil {
		w.out.err = errors.New("the recording is already closed")
	}
	return err
}

func (had *written) checkAdditions(slices []Slice) error {
	run := had.run
	if len(run.Frames) < had.frames || len(run.Stacks) < had.stacks ||
		len(run.Series) < had.series || len(run.Objects) < had.objects || len(run.Threads) < len(had.threads) {
		return errors.New("a table has shrunk")
	}
	err := run.check()
	for id := had.stacks; id < len(run.Stacks) && err == nil; id++ {
		err = run.checkStack(id, run.Stacks[id])
	}
	for id := 0; id < len(run.Threads) && err == nil; id++ {
		err = run.checkThread(id)
	}
	end := had.end
	for i := 0; i < len(slices) && err == nil; i++ {
		err, end = run.checkSlice(&slices[i], end), slices[i].End
	}
	return err
}

// updateThreads returns the threads that are new or changed, and marks them as written.
func (had *written) updateThreads(seed maphash.Seed) (changed []ThreadID) {
	for id, thread := range had.run.Threads {
		switch hash := maphash.Comparable(seed, thread); {
		case id == len(had.threads):
			had.threads = append(had.threads, hash)
		case hash != had.threads[id]:
			had.threads[id] = hash
		default:
			continue
		}
		changed = append(changed, ThreadID(id))
	}
	return changed
}

// Write writes a whole recording. Its Warnings are not stored.
func Write(out io.Writer, recording *Recording) error {
	w := NewWriter(out)
	for _, run := range recording.Runs {
		distinct := *run // a run that is listed twice is written twice
		if err := w.Append(&distinct, run.Slices); err != nil {
			return err
		}
	}
	return w.Close()
}
