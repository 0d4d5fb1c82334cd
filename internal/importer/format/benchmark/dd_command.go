package benchmark

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

var (
	ddOperand = regexp.MustCompile(`\b(if|of|bs|ibs|obs|count|skip|iflag|oflag|conv)=([^\s;&|)"']+)`)
	ddWord    = regexp.MustCompile(`(?:^|[\s/("'])g?dd `)
)

func ddOperands(commandLine string) map[string]string {
	operands := map[string]string{}
	for _, operand := range ddOperand.FindAllStringSubmatch(commandLine, -1) {
		operands[operand[1]] = operand[2]
	}
	return operands
}

// ddBlockSize reads an operand such as "32k" or "1MB"; 0 if it has another form.
func ddBlockSize(text string) float64 {
	base := float64(scan.KiB)
	if strings.HasSuffix(text, "B") && !strings.HasSuffix(text, "iB") {
		base = 1000
	}
	size, _ := scan.Scaled(strings.TrimSuffix(text, "B"), base)
	return size
}

// countRecords gives a timed dd its work, where dd is too old to print more than its records.
func countRecords(timed *result.Measurement, doc *result.Document) {
	text := doc.Command.Text
	if doc.Records == 0 || len(ddWord.FindAllString(text, 2)) != 1 {
		return
	}
	operands := ddOperands(text)
	if size := ddBlockSize(cmp.Or(operands["bs"], operands["obs"], "512")); size > 0 {
		timed.Name, timed.Work = FormatDD, &recording.Work{Amount: doc.Records * size, Unit: recording.UnitBytes}
		timed.Fact("bytes", timed.Work.Amount)
		describeDD(timed, text, size)
	}
	doc.Records = 0
}

// describeDD names a copy by what its command line shows.
func describeDD(m *result.Measurement, commandLine string, blockSize float64) {
	if len(ddWord.FindAllString(commandLine, 2)) > 1 {
		m.Details = []string{scan.ExactSize(m.Work.Amount), fmt.Sprintf("%g s", m.Seconds)}
		m.Note("One command line ran dd several times, so its results cannot be matched to their operands.")
		return
	}
	operands := ddOperands(commandLine)
	from, to := ddEnd(operands["if"]), ddEnd(operands["of"])
	var place string
	switch {
	case from != "" && to != "":
		m.Name, place = from+" to "+to+" copy", ddPlace(operands["if"])+" to "+ddPlace(operands["of"])
	case from != "":
		m.Name, place = from+" read", ddPlace(operands["if"])
	case to != "":
		m.Name, place = to+" write", ddPlace(operands["of"])
	}
	if blockSize == 0 {
		blockSize = ddBlockSize(cmp.Or(operands["bs"], operands["obs"], operands["ibs"]))
	}
	if blockSize > 0 {
		m.Name += " " + scan.ExactSize(blockSize)
		m.Set("bs", scan.ExactSize(blockSize))
		m.Fact(fact.BlockBytes, blockSize)
	}
	var flags string
	for _, name := range []string{"iflag", "oflag", "conv"} {
		m.Set(name, operands[name])
		flags += " " + operands[name]
	}
	source := map[string]string{"": operands["if"]}[from] // such as /dev/urandom
	m.Details = []string{place, source, scan.Squeeze(flags), result.Detail("count=", operands["count"], "")}
	has := func(operand string, flags ...string) bool {
		return slices.ContainsFunc(strings.Split(operands[operand], ","), func(flag string) bool { return slices.Contains(flags, flag) })
	}
	m.Flag(fact.Direct, has("iflag", "direct") || has("oflag", "direct"))
	m.Flag(fact.Synchronous, to != "" && has("oflag", "sync", "dsync"))
	m.Flag(fact.RandomSource, strings.HasSuffix(operands["if"], "random") && from == "")
	m.Flag(fact.InMemory, operands["if"] == "/dev/zero" && operands["of"] == "/dev/null" || strings.HasPrefix(operands["of"], "/dev/shm/") && from == "")
	// conv=sync pads blocks, and flushes nothing.
	flushed := has("oflag", "sync", "dsync", "direct") || has("conv", "fsync", "fdatasync")
	m.Flag(fact.Unflushed, to == "file" && !flushed)
}

var commandBreak = regexp.MustCompile(`;|&&`)

// ownCommand picks, from a line that runs dd several times in turn, the one that printed the latest summary.
func ownCommand(commandLine string, doc *result.Document) string {
	copies := slices.DeleteFunc(commandBreak.Split(commandLine, -1), func(part string) bool { return !ddWord.MatchString(part) })
	if len(copies) < 2 || strings.Contains(commandLine, "& ") && !strings.Contains(commandLine, "&& ") {
		return commandLine
	}
	printed := 0
	for _, m := range slices.Backward(doc.Measurements) {
		if m.Command.Serial != doc.Command.Serial || printed > len(copies)*result.MaxRemarks {
			break
		}
		if m.Format == FormatDD {
			printed++
		}
	}
	return copies[(printed-1)%len(copies)]
}

// markReread flags a buffered read of what an earlier command left in the page cache.
func (d *DD) markReread(m *result.Measurement, operands map[string]string) {
	if m.Facts[fact.Direct] > 0 || d.inProgress || d.signalsAsked {
		return
	}
	if last := d.places[operands["if"]]; last != nil && last.CacheDrops == m.CacheDrops && operands["skip"] == "" {
		const faster = 2
		readBefore, reread := last.Name == m.Name, last.Facts[fact.Reread] > 0
		fromCache := m.Work.Amount*last.Seconds > faster*last.Work.Amount*m.Seconds
		m.Flag(fact.Reread, !readBefore || fromCache || reread)
		if readBefore && (fromCache && !reread || slices.Contains(last.Details, "reread")) {
			m.Details = append(m.Details, "reread")
		}
	}
	if d.places == nil {
		d.places = map[string]*result.Measurement{}
	}
	for _, name := range []string{operands["if"], operands["of"]} {
		if ddEnd(name) == "file" { // a device's cache goes when dd closes it
			d.places[name] = m
		}
	}
}

// ddEnd tells what an operand names: "raw", "file", or "" for no storage.
func ddEnd(name string) string {
	switch name {
	case "", "/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/stdin", "/dev/stdout":
		return ""
	}
	if strings.HasPrefix(name, "/dev/") && !strings.HasPrefix(name, "/dev/shm/") {
		return "raw"
	}
	return "file"
}

// ddPlace is a device, or a file's folder: repeats often write files with new names.
func ddPlace(name string) string {
	if ddEnd(name) == "raw" {
		return name
	}
	return path.Dir(name)
}
