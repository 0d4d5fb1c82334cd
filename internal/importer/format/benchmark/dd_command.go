package benchmark

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

var (
	ddOperand = regexp.MustCompile(`\b(if|of|bs|ibs|obs|count|iflag|oflag|conv)=([^\s;&|)"']+)`)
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
	if stem, ok := strings.CutSuffix(text, "B"); ok {
		if text = stem; !strings.HasSuffix(stem, "i") {
			base = 1000
		}
	}
	size, _ := scan.Scaled(text, base)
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
		m.Details = []string{scan.ExactSize(m.Work.Amount)}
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
	}
	var flags []string
	for _, name := range []string{"iflag", "oflag", "conv"} {
		m.Set(name, operands[name])
		if operands[name] != "" {
			flags = append(flags, operands[name])
		}
	}
	var count, source string
	if operands["count"] != "" {
		count = "count=" + operands["count"]
	}
	if from == "" {
		source = operands["if"]
	}
	m.Details = []string{place, source, strings.Join(flags, " "), count}
	if to == "file" && !strings.Contains(commandLine, "sync") && !strings.Contains(commandLine, "direct") {
		m.Note("dd wrote to a file without a flush, so its rate may be that of the page cache.")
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
