package benchmark

import (
	"math"
	"regexp"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// Hdparm reads the timings of `hdparm -t` and `-T`, in which a MB is a MiB.
type Hdparm struct{ device string }

var (
	hdparmDevice = regexp.MustCompile(`^\s*(/dev/\S+):\s*$`)
	hdparmTiming = regexp.MustCompile(`Timing (O_DIRECT )?(cached|buffer-cache|buffered disk|disk) reads( \(offset [^)]*\))?: ?(\d+) MB in (` +
		scan.Decimal + `) seconds = ?(` + scan.Decimal + `) ([kMG])B/sec`)
)

func (h *Hdparm) Read(in *paste.Lines, doc *result.Document) bool {
	if strings.Contains(in.Text, "/dev/") {
		next := in.Peek()
		if m := hdparmDevice.FindStringSubmatch(in.Text); m != nil && (strings.Contains(next, "Timing ") || strings.Contains(doc.Command.Text, "hdparm")) {
			h.device = m[1]
			return true
		}
	}
	if !strings.Contains(in.Text, "Timing ") || !strings.Contains(in.Text, " reads") {
		return false
	}
	timing := hdparmTiming.FindStringSubmatch(scan.Squeeze(in.Text))
	if timing == nil && !strings.Contains(in.Peek(), "Timing ") {
		if timing = hdparmTiming.FindStringSubmatch(scan.Squeeze(in.Text + " " + in.Peek())); timing != nil { // wrapped
			in.Next()
		}
	}
	if timing == nil {
		doc.LeaveOut(in.Number, "this timing of hdparm's is cut short: it needs the amount, the seconds and the rate")
		return true
	}
	bytes := scan.Number(timing[4]) * scan.MiB
	rate, _ := scan.Scaled(timing[6]+timing[7], scan.KiB)
	if seconds := scan.Number(timing[5]); math.Abs(rate*seconds-bytes) > 0.02*bytes+0.01*rate {
		doc.LeaveOut(in.Number, "this line is like hdparm's, but %s MB in %s seconds is not %s %sB/sec", timing[4], timing[5], timing[6], timing[7])
		return true
	}
	name, direct := "disk read", timing[1] != ""
	if !strings.HasSuffix(timing[2], "disk") {
		name = "cached read"
	}
	m := doc.Measure("hdparm", name)
	m.AtRate(bytes, recording.UnitBytes, rate)
	m.Details = []string{h.device, strings.TrimSpace(timing[1]), strings.Trim(timing[3], " ()")}
	m.Flag(fact.Direct, direct)
	m.Flag(fact.InMemory, name == "cached read" && !direct)
	return true
}
