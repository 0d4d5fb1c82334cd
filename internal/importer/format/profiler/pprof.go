package profiler

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	pprof "github.com/google/pprof/profile"
	"google.golang.org/protobuf/encoding/protowire"

	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

const (
	maxPprofBytes   = 64 << 20
	MaxPprofEntries = 4_000_000
)

// ownLabelFile is the mapping of the frames with which Lull's export repeats a sample's labels.
const ownLabelFile = "[lull]"

// nextField splits off one field of a protocol buffer, of the two types that a profile uses. A body that runs past the data is cut.
func nextField(data []byte) (field protowire.Number, body, rest []byte, ok bool) {
	field, kind, n := protowire.ConsumeTag(data)
	value, m := protowire.ConsumeVarint(data[max(n, 0):])
	if n < 0 || m < 0 || kind != protowire.VarintType && kind != protowire.BytesType {
		return 0, nil, nil, false
	}
	if rest = data[n+m:]; kind == protowire.BytesType {
		length := min(value, uint64(len(rest)))
		body, rest = rest[:length], rest[length:]
	}
	return field, body, rest, true
}

// LooksLikePprof reports whether the content begins with fields of a profile, and is not text.
func LooksLikePprof(content *bufio.Reader) bool {
	const lastField, longestKey = 15, 2 * binary.MaxVarintLen64
	head, _ := content.Peek(256) // a lasting error comes again with the next read
	if !slices.ContainsFunc(head, func(b byte) bool { return b > 0 && b < '\a' }) {
		return false
	}
	for first := true; first || len(head) > longestKey; first = false {
		field, _, rest, ok := nextField(head)
		if !ok || field > lastField {
			return false
		}
		head = rest
	}
	return true
}

// countEntries counts a profile's messages, labels and lines, which take far more memory than their bytes.
func countEntries(data []byte, nested bool) int {
	const sampleField, locationField = 2, 4
	count := 0
	for {
		field, body, rest, ok := nextField(data)
		if !ok {
			return count
		}
		if !nested && (field == sampleField || field == locationField) {
			count += countEntries(body, true)
		}
		if !nested || body != nil && field > sampleField {
			count++
		}
		data = rest
	}
}

func ReadPprof(content io.Reader, doc *result.Document) error {
	data, err := io.ReadAll(io.LimitReader(content, maxPprofBytes+1))
	if err != nil {
		return err
	}
	if len(data) > maxPprofBytes {
		return paste.TooLarge(maxPprofBytes>>20, "MiB in a pprof profile")
	}
	if countEntries(data, false) > MaxPprofEntries {
		return paste.TooLarge(MaxPprofEntries, "entries in a pprof profile")
	}
	source, err := pprof.ParseUncompressed(data)
	if err == nil {
		err = source.CheckValid()
	}
	if err != nil {
		return fmt.Errorf("damaged pprof profile: %s", paste.Printable(err.Error()))
	}
	p := doc.NewProfile("pprof", "")
	column, err := chooseSampleType(source, p)
	if err != nil {
		return err
	}
	return cmp.Or(addPprofSamples(source, column, p, doc), doc.Check())
}

// chooseSampleType prefers the default type, then the last one that is a time, then a count of samples.
func chooseSampleType(source *pprof.Profile, p *result.Profile) (int, error) {
	column := -1
	for i, kind := range source.SampleType {
		if scan.SecondsIn[kind.Unit] > 0 && (column < 0 || source.SampleType[column].Type != cmp.Or(source.DefaultSampleType, "wall")) {
			column = i
		}
	}
	if column >= 0 {
		kind := source.SampleType[column]
		p.WeighIn(kind.Unit)
		p.Set("sample type", kind.Type)
		if p.Waits = kind.Type != "cpu"; !p.Waits {
			p.Note("The profile sampled the CPU only, so the time that threads spent waiting is missing.")
		}
		return column, nil
	}
	var names []string
	for i, kind := range source.SampleType {
		if kind.Unit == "count" && !slices.ContainsFunc(source.SampleType, func(t *pprof.ValueType) bool { return t.Unit == "bytes" }) {
			if period := source.PeriodType; period != nil && source.Period > 0 && scan.SecondsIn[period.Unit] > 0 {
				p.Unit, p.Period = "samples", float64(source.Period)*scan.SecondsIn[period.Unit]
			} else {
				p.WeighNominally(paste.Printable(kind.Type), "one", result.NominalPeriod)
			}
			return i, nil
		}
		names = append(names, kind.Type)
	}
	return 0, fmt.Errorf("this pprof profile measures %q, and none of them is time", names)
}

func addPprofSamples(source *pprof.Profile, column int, p *result.Profile, doc *result.Document) error {
	located := map[*pprof.Location][]recording.FrameID{}
	var stack []recording.FrameID
	for _, sample := range source.Sample {
		if sample.Value[column] < 0 || sample.DiffBaseSample() {
			return errors.New("this pprof profile is a difference; import the two profiles that it was made from")
		}
		stack = stack[:0]
		for _, location := range sample.Location {
			if location.Mapping != nil && location.Mapping.File == ownLabelFile {
				continue
			}
			if located[location] == nil {
				located[location] = pprofFrames(location, p)
			}
			if stack = append(stack, located[location]...); len(stack) > result.MaxStackDepth {
				return result.ErrDeepStack
			}
		}
		if name := pprofLabel(sample, "cause"); isCause(name) && (len(stack) == 0 || p.Tables.Run.Frames[stack[len(stack)-1]].Function != name) {
			stack = append(stack, p.Frame(recording.Frame{Function: name}))
		}
		if p.Add(pprofLabel(sample, "process", "comm", "thread"), stack, float64(sample.Value[column]), 0); doc.In.Err != nil {
			break
		}
	}
	return nil
}

// pprofFrames returns a location's function and those that it was inlined into.
func pprofFrames(location *pprof.Location, p *result.Profile) []recording.FrameID {
	var file string
	if location.Mapping != nil {
		file = paste.Printable(location.Mapping.File)
	}
	var frames []recording.FrameID
	for _, line := range location.Line {
		if line.Function != nil {
			name := cmp.Or(paste.Printable(cmp.Or(line.Function.Name, line.Function.SystemName)), recording.UnknownFunction)
			frames = append(frames, p.Frame(moduleFrame(name, file)))
		}
	}
	if frames == nil {
		frames = append(frames, p.Frame(moduleFrame(recording.UnknownFunction, file)))
	}
	return frames
}

// pprofLabel returns the value of the first of the keys that a sample has.
func pprofLabel(sample *pprof.Sample, keys ...string) string {
	for _, key := range keys {
		if values := sample.Label[key]; len(values) > 0 {
			return paste.Printable(values[0])
		}
	}
	return ""
}
