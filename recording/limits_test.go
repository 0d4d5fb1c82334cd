package recording

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
)

var packer = sync.OnceValue(func() *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	return encoder
})

func packed(kind byte, payload []byte) chunk {
	return chunk{kind, len(payload), packer().EncodeAll(payload, nil)}
}

// forged returns a file of format 1 with good checksums around any chunks.
func forged(chunks ...chunk) []byte { return forgedAs(1, chunks...) }

func forgedAs(format byte, chunks ...chunk) []byte {
	file := fileHeader()
	file[len(magic)] = format
	for _, c := range chunks {
		file = c.appendTo(file, uint16(format))
	}
	return chunk{kind: kindEnd}.appendTo(file, uint16(format))
}

func numbers(values ...uint64) (data []byte) {
	for _, value := range values {
		data = binary.AppendUvarint(data, value)
	}
	return data
}

func description(text string) chunk { return packed(kindRun, []byte(text)) }

func TestBombsAreRefusedInLittleMemory(t *testing.T) {
	run := description("{}")
	zeros := make([]byte, 14<<20)
	huge := packed(kindSlices, zeros)
	huge.stored = bytes.Repeat(huge.stored, 100) // frames follow each other: 1.4 GB
	claiming := func(size int) chunk { return chunk{huge.kind, size, huge.stored} }
	longName := packed(kindSeries, slices.Concat(numbers(1<<20), zeros[:1<<20+1]))

	for name, test := range map[string]struct {
		chunks []chunk
		want   string
	}{
		"size over the limit": {[]chunk{run, claiming(1400 << 20)}, "over the limit of 64 MiB"},
		"size understated":    {[]chunk{run, claiming(1000)}, "cannot decompress"},
		"one large chunk":     {[]chunk{run, claiming(60 << 20)}, "expands"},
		"many small chunks":   {append([]chunk{run}, slices.Repeat([]chunk{longName}, 1000)...), "expands"},
		"empty slices":        {[]chunk{run, packed(kindSlices, zeros)}, "expands"},
		"empty frames":        {[]chunk{run, packed(kindFrames, zeros)}, "expands"},
		"one long list":       {[]chunk{run, packed(kindSlices, append(numbers(0, 0, 14<<20), zeros...))}, "expands"},
		"a list with no data": {[]chunk{run, packed(kindSlices, numbers(0, 0, 1<<30))}, "malformed"},
		"empty phases":        {[]chunk{description(`{"phases":[` + strings.Repeat("{},", 1<<20) + "{}]}")}, "expands"},
		"deep nesting":        {[]chunk{description(`{"later":` + strings.Repeat("[", 1<<20))}, "depth"},
	} {
		t.Run(name, func(t *testing.T) {
			file := forged(test.chunks...)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			assertRefused(t, file, test.want)
			runtime.ReadMemStats(&after)
			// This counts garbage too, and so bounds the time as well as the memory.
			if taken := after.TotalAlloc - before.TotalAlloc; taken > 6*freeCost {
				t.Errorf("a file of %d bytes took %d MiB", len(file), taken>>20)
			}
		})
	}
}

func TestInvalidContentIsRefused(t *testing.T) {
	run := description("{}")
	emptyStack, frame := packed(kindStacks, numbers(0)), packed(kindFrames, numbers(0, 0, 0))
	deepStack := packed(kindStacks, append(numbers(maxStackDepth+1), make([]byte, maxStackDepth+1)...))
	for want, chunks := range map[string][]chunk{
		"holds no run":                {},
		"before the first run":        {frame},
		"description is malformed":    {description(`{"cpus":"` + strings.Repeat("x", 1000))},
		"number of CPUs":              {description(`{"cpus":1000000}`)},
		"work is negative":            {description(`{"work":{"amount":-1}}`)},
		`phase "a\nb" has a time`:     {description(`{"phases":[{"name":"a\nb","start":2,"end":1}]}`)},
		"stack 0 is not empty":        {run, frame, packed(kindStacks, numbers(1, 0))},
		"names frame 1":               {run, frame, emptyStack, packed(kindStacks, numbers(1, 1))},
		"over the limit of 65536":     {run, frame, emptyStack, deepStack},
		"thread 5 comes before":       {run, packed(kindThreads, numbers(5, 0, 0, 0, 0, 0, 0, 0, 0, 0))},
		"led by thread 1":             {run, packed(kindThreads, numbers(0, 1, 0, 0, 0, 0, 0, 0, 0, 0))},
		"out of order":                {run, packed(kindSlices, numbers(5, 5, 0, 0, 0, 0, 0, 9, 5, 0, 0, 0, 0, 0))},
		"out of range: recording.Sam": {run, packed(kindSlices, numbers(0, 5, 0, 1, 0, 3, 1, 0, 0, 0))},
		"record is malformed":         {run, packed(kindSlices, numbers(0, 5, 0))},
	} {
		assertRefused(t, forged(chunks...), want)
	}
}

func TestInvalidRecordsOfFormat2AreRefused(t *testing.T) {
	slice := func(end uint64, rest ...uint64) chunk {
		e := encoder{data: append(numbers(0, end, 0, 0, 0, 0, 0), numbers(rest...)...)}
		e.prefixLength(0)
		return packed(kindSlices, e.data)
	}
	for want, c := range map[string]chunk{
		"record is malformed":           packed(kindFrames, numbers(9, 0, 0, 0)),
		"expands":                       packed(kindSlices, bytes.Repeat(numbers(11, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), 1<<20)),
		"out of range: recording.Ticks": slice(1<<50, 0, 1, 0, 0),
		"out of range: recording.Span":  slice(5, 0, 0, 1, 9, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0),
	} {
		assertRefused(t, forgedAs(2, description("{}"), c), want)
	}
}

func TestTheWriterPadsWhatWouldLookLikeABomb(t *testing.T) {
	run := exampleRun(2)
	run.Slices[1].Times = slices.Repeat(run.Slices[1].Times, 2*freeCost/int(costOf[Time](1)))
	got := decoded(t, encoded(t, run)).Runs[0]
	if !slices.Equal(run.Slices[1].Times, got.Slices[1].Times) {
		t.Error("the slice changed")
	}
}

func TestNoFileBuysMoreThanTheTotalLimit(t *testing.T) {
	b := budget{fileSize: 1 << 40}
	assertEqual(t, true, b.spend(maxCost) == nil && b.spend(1) != nil)
}
