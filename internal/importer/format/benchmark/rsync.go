package benchmark

import (
	"regexp"
	"strings"

	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// Rsync reads the lines of --progress and --info=progress2, and the closing
// totals. One execution is one measurement, however many files it copied.
type Rsync struct {
	copy     *result.Measurement // nil between executions
	finished rsyncAmount         // the files that are done
	files    float64             // rsync's count of them
	last     rsyncAmount
	// cumulative says that each line covers all files so far.
	cumulative bool
}

type rsyncAmount struct{ bytes, seconds float64 }

const rsyncNumber = `\d[\d.,']*[KMGT]?`

var (
	rsyncProgress = regexp.MustCompile(`(` + rsyncNumber + `) +(\d{1,3})% +(` + scan.Decimal + `[kMG])B/s +[\d?]+:[\d?]+:[\d?]+(?: +\(xfe?r#(\d+),)?`)
	rsyncTotals   = regexp.MustCompile(`(?:sent|wrote) (` + rsyncNumber + `) bytes +(?:received|read) (` + rsyncNumber + `) bytes +(` + rsyncNumber + `) bytes/sec`)
	rsyncFraction = regexp.MustCompile(`[.,](\d\d[KMGT]?)$`)
	rsyncGrouping = strings.NewReplacer(",", "", ".", "", "'", "")
)

// rsyncFigure relies on rsync printing two decimals or none, so that any other mark groups thousands.
func rsyncFigure(text string) float64 {
	var fraction string
	if at := rsyncFraction.FindStringIndex(text); at != nil {
		text, fraction = text[:at[0]], "."+text[at[0]+1:]
	}
	value, _ := scan.Scaled(rsyncGrouping.Replace(text)+fraction, 1000)
	return value
}

func (r *Rsync) Read(in *paste.Lines, doc *result.Document) bool {
	if !strings.Contains(in.Text, "/s") {
		return false
	}
	if r.copy != nil && r.copy.Command.Serial != doc.Command.Serial {
		*r = Rsync{}
	}
	if totals := rsyncTotals.FindStringSubmatch(in.Text); totals != nil {
		r.readTotals(rsyncFigure(totals[1])+rsyncFigure(totals[2]), rsyncFigure(totals[3]), doc)
		return true
	}
	lines := rsyncProgress.FindAllStringSubmatch(in.Text, -1)
	for _, m := range lines {
		now := rsyncAmount{bytes: rsyncFigure(m[1])}
		if rate, _ := scan.Scaled(m[3], scan.KiB); rate > 0 {
			now.seconds = now.bytes / rate
		}
		r.readProgress(now, m[2] == "100", scan.Number(m[4]), doc)
	}
	return lines != nil
}

// readProgress takes a line whose file is 0 while a file is under way. Its rate is then that of the moment.
func (r *Rsync) readProgress(now rsyncAmount, whole bool, file float64, doc *result.Document) {
	if again := file > 0 && (file < r.files || file == r.files && !r.isSameLine(now, doc)); again {
		*r = Rsync{}
	}
	if r.copy == nil {
		r.copy = doc.Measure("rsync", "rsync")
	}
	r.cumulative = r.cumulative || file > 0 && !whole || strings.Contains(doc.Command.Text, "progress2")
	switch {
	case file == 0 && r.files == 0:
		r.set(now, "The copy had not finished, so the rate is that of rsync's last line, not a mean.")
		return
	case file == 0:
		return
	case r.cumulative || file == r.files:
		r.finished = now
	default:
		r.finished = rsyncAmount{r.finished.bytes + now.bytes, r.finished.seconds + now.seconds}
	}
	var note string
	if r.files, r.last = file, now; file > 1 && !r.cumulative {
		note = "The time is the sum of the listed files' own, without the time between them."
	}
	r.set(r.finished, note)
}

// isSameLine tells the last line, which progress2 prints twice, from another execution's.
func (r *Rsync) isSameLine(now rsyncAmount, doc *result.Document) bool {
	return r.cumulative || now == r.last && len(doc.Remarks) == len(r.copy.Remarks)
}

func (r *Rsync) readTotals(sent, rate float64, doc *result.Document) {
	if r.copy == nil {
		r.copy = doc.Measure("rsync", "rsync")
	}
	switch {
	case rate == 0 || r.files == 1 || r.cumulative && r.files > 0:
		r.set(r.finished, "")
	case r.files > 0:
		r.set(rsyncAmount{r.finished.bytes, sent / rate}, "")
	default:
		r.set(rsyncAmount{sent, sent / rate}, "rsync's totals count the bytes that it sent and received, which compression and unchanged data make fewer than the files'.")
	}
	*r = Rsync{}
}

func (r *Rsync) set(amount rsyncAmount, note string) {
	r.copy.Seconds, r.copy.Work, r.copy.Notes = amount.seconds, &recording.Work{Amount: amount.bytes, Unit: recording.UnitBytes}, nil
	if note != "" {
		r.copy.Note(note)
	}
}
