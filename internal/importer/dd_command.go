package importer

import (
	"cmp"
	"path"
	"regexp"
	"strings"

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
	base := float64(kib)
	if stem, ok := strings.CutSuffix(text, "B"); ok {
		if text = stem; !strings.HasSuffix(stem, "i") {
			base = 1000
		}
	}
	size, _ := scaled(text, base)
	return size
}

// countRecords gives a timed dd its work, where dd is too old to print more than its records.
func countRecords(timed *measurement, doc *document) {
	text := doc.command.text
	if doc.records == 0 || len(ddWord.FindAllString(text, 2)) != 1 {
		return
	}
	operands := ddOperands(text)
	if size := ddBlockSize(cmp.Or(operands["bs"], operands["obs"], "512")); size > 0 {
		timed.name, timed.work = formatDD, &recording.Work{Amount: doc.records * size, Unit: recording.UnitBytes}
		timed.fact("bytes", timed.work.Amount)
		describeDD(timed, text, size)
	}
	doc.records = 0
}

// describeDD names a copy by what its command line shows.
func describeDD(m *measurement, commandLine string, blockSize float64) {
	if len(ddWord.FindAllString(commandLine, 2)) > 1 {
		m.details = []string{exactSize(m.work.Amount)}
		m.note("One command line ran dd several times, so its results cannot be matched to their operands.")
		return
	}
	operands := ddOperands(commandLine)
	from, to := ddEnd(operands["if"]), ddEnd(operands["of"])
	var place string
	switch {
	case from != "" && to != "":
		m.name, place = from+" to "+to+" copy", ddPlace(operands["if"])+" to "+ddPlace(operands["of"])
	case from != "":
		m.name, place = from+" read", ddPlace(operands["if"])
	case to != "":
		m.name, place = to+" write", ddPlace(operands["of"])
	}
	if blockSize == 0 {
		blockSize = ddBlockSize(cmp.Or(operands["bs"], operands["obs"], operands["ibs"]))
	}
	if blockSize > 0 {
		m.name += " " + exactSize(blockSize)
		m.set("bs", exactSize(blockSize))
	}
	var flags []string
	for _, name := range []string{"iflag", "oflag", "conv"} {
		m.set(name, operands[name])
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
	m.details = []string{place, source, strings.Join(flags, " "), count}
	if to == "file" && !strings.Contains(commandLine, "sync") && !strings.Contains(commandLine, "direct") {
		m.note("dd wrote to a file without a flush, so its rate may be that of the page cache.")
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
