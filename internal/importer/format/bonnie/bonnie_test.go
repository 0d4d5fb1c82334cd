package bonnie_test

import (
	"slices"
	"strings"
	"testing"

	"lull/internal/importer"
	"lull/internal/importer/importertest"
)

const (
	bonnieHeader = "Machine    MB K/sec %CPU K/sec %CPU K/sec %CPU K/sec %CPU K/sec %CPU  /sec %CPU\n"
	bonnieCells  = "  1000 99.0  2000 20.0  3000 30.0  4000 98.0  5000 50.0  60.5  6.0\n"
	plusHeader   = `Version  1.03       ------Sequential Output------ --Sequential Input- --Random-
                    -Per Chr- --Block-- -Rewrite- -Per Chr- --Block-- --Seeks--
Machine        Size K/sec %CP K/sec %CP K/sec %CP K/sec %CP K/sec %CP  /sec %CP
`
	plusRow   = "box              2G  1000  99  2000  20  3000  30  4000  98  5000  50  60.5   6\n"
	plusFiles = `                    ------Sequential Create------ --------Random Create--------
              files  /sec %CP  /sec %CP  /sec %CP  /sec %CP  /sec %CP  /sec %CP
                 16   700  70 +++++ +++   800  80   900  90 +++++ +++  1000  10
`
	plusIO      = "1000,99,2000,20,3000,30,4000,98,5000,50,60.5,6"
	plusCreates = "700,70,+++++,+++,800,80,900,90,+++++,+++,1000,10"
	plusWaits   = "10ms,20us,1s,,,,,,,,,"
)

var (
	ioTests = []string{
		"per-char write: 1024000 B/s, 99% CPU", "block write: 2048000 B/s, 20% CPU", "rewrite: 3072000 B/s, 30% CPU",
		"per-char read: 4096000 B/s, 98% CPU", "block read: 5120000 B/s, 50% CPU", "random seeks: 60.5 ops/s, 6% CPU",
	}
	fileTests = []string{
		"sequential create: 700 ops/s, 70% CPU", "sequential stat: too fast to measure", "sequential delete: 800 ops/s, 80% CPU",
		"random create: 900 ops/s, 90% CPU", "random stat: too fast to measure", "random delete: 1000 ops/s, 10% CPU",
	}
	boxIO   = labelled("box", ioTests...)
	boxAll  = labelled("box", slices.Concat(ioTests, fileTests)...)
	boxFast = labelled("box", ioTests[1], ioTests[2], ioTests[4], ioTests[5])
)

func labelled(label string, lines ...string) []string {
	lines = slices.Clone(lines)
	for i := range lines {
		lines[i] = "[" + label + "] " + lines[i]
	}
	return lines
}

var bonnieTableExamples = []importertest.Example{
	{Name: "bonnie", Input: bonnieHeader + "box       100" + bonnieCells, Want: boxIO, Note: "rates, not times"},
	{Name: "no name", Input: bonnieHeader + "       1* 100" + bonnieCells, Want: ioTests},
	{Name: "no name or size", Input: bonnieHeader + bonnieCells, Want: ioTests},
	{Name: "decimal commas", Input: bonnieHeader + "box 100" + strings.ReplaceAll(bonnieCells, ".", ","), Want: boxIO},
	{Name: "wrapped", Input: strings.Replace(bonnieHeader+"box 100"+strings.Replace(bonnieCells, " 50.0", "\n50.0", 1), "  /sec", "\n/sec", 1), Want: boxIO},
	{
		Name:  "figures that ran together",
		Input: bonnieHeader + "box 100  1000 99.0  2000 20.0  3000 30.0  4000 98.0500000 50.0  60.5  6.0\n",
		Want:  slices.Concat(boxIO[:4], []string{"[box] block read: 512000000 B/s, 50% CPU"}, boxIO[5:]),
	},
	{
		Name:  "megabytes",
		Input: "Machine    GB M/sec %CPU M/sec %CPU M/sec %CPU M/sec %CPU M/sec %CPU  /sec %CPU\n 4 1.0 9.0 2.0 9.0 0.5 9.0 1.0 9.0 2.0 9.0 70 9.0\n",
		Want: []string{
			"per-char write: 1048576 B/s, 9% CPU", "block write: 2097152 B/s, 9% CPU", "rewrite: 524288 B/s, 9% CPU",
			"per-char read: 1048576 B/s, 9% CPU", "block read: 2097152 B/s, 9% CPU", "random seeks: 70 ops/s, 9% CPU",
		},
	},
	{Name: "bonnie++", Input: plusHeader + plusRow + plusFiles, Want: boxAll},
	{Name: "table and CSV are one run", Input: plusHeader + plusRow + plusFiles + "box,2G," + plusIO + ",16," + plusCreates + "\n", Want: boxAll},
	{Name: "skipped tests", Input: plusHeader + "box              2G            2000  20  3000  30            5000  50  60.5   6\n", Want: boxFast},
	{Name: "skipped tests, spacing lost", Input: plusHeader + "box 2G 2000 20 3000 30 5000 50 60.5 6\n", Want: boxFast},
	{
		Name:  "suffixes",
		Input: "Name:Size etc        /sec %CP  /sec %CP  /sec %CP  /sec %CP  /sec %CP  /sec %CP\nbox         64G:4k  1000k  99  1.5g  20  300m  30 4000k  98 +++++ +++  60.5   6\n",
		Want:  labelled("box", ioTests[0], "block write: 1610612736 B/s, 20% CPU", "rewrite: 314572800 B/s, 30% CPU", ioTests[3], "block read: too fast to measure", ioTests[5]),
	},
	{Name: "cut row", Input: plusHeader + "box 2G 1000 99 2000 20 3000 30 4000 98\n", Failure: "in:4: this bonnie row lacks some of its 12 figures"},
	{Name: "reflowed", Input: strings.ReplaceAll(plusHeader+plusRow, "\n", " "), Failure: "in:1: a bonnie table begins here"},
}

var bonnieCSVExamples = []importertest.Example{
	{Name: "1.03", Input: "box,2G," + plusIO + ",16," + plusCreates + "\n", Want: boxAll},
	{Name: "1.93c", Input: "1.93c,1.93c,box,1,99,2G,," + plusIO + ",16,,,,," + plusCreates + "," + plusWaits + "\n", Want: boxAll},
	{Name: "1.98", Input: "1.98,2.00a,box,1,99,2G,,8192,5," + plusIO + ",16,,,,," + plusCreates + "," + plusWaits + "\n", Want: boxAll},
	{Name: "wrapped", Input: "box,2G," + plusIO + ",16,\n" + plusCreates + "\n", Want: boxAll},
	{Name: "cut short", Input: "box,2G," + plusIO + "\n", Failure: "in:1: this bonnie++ CSV line has 14 fields, not 27"},
}

func TestBonnieTable(t *testing.T) { importertest.CheckExamples(t, bonnieTableExamples) }
func TestBonnieCSV(t *testing.T)   { importertest.CheckExamples(t, bonnieCSVExamples) }

func TestBonnieRepeats(t *testing.T) {
	input := bonnieHeader
	for _, name := range []string{"a_1 100", "a_2 100", "a_3 100", "raid_0 100", "raid_5 100", "b 100", "b 200"} {
		input += name + bonnieCells
	}
	var labels []string
	for _, run := range importertest.MustRead(t, input).Recording().Runs {
		labels = append(labels, run.Label)
	}
	importertest.Equal(t, []string{"a", "a", "a", "raid_0", "raid_5", "b (100 MiB)", "b (200 MiB)"}, labels)
}

func TestBonnieLatencyIsTheWorst(t *testing.T) {
	set := importertest.MustRead(t, plusHeader+plusRow+"Latency             10000us     250ms     300ms   40000us     500ms     600ms\n")
	importertest.Equal(t, []importer.LatencySummary{{Percent: 100, Seconds: 0.25}}, set.Summary().Runs[0].Phases[1].Latency)
}

func FuzzBonnieTable(f *testing.F) { importertest.Fuzz(f, bonnieTableExamples) }

func FuzzBonnieCSV(f *testing.F) { importertest.Fuzz(f, bonnieCSVExamples) }

func TestBonnieFromASpreadsheet(t *testing.T) {
	const printed = "1.97,1.97,box,1,1,1G,,1024,99,2048,9,,,,,,,100.5,3,,,,,,,,,,,,,,,,,,,,,,,,,,,,,"
	want := importertest.MustRead(t, printed).Summary().Runs[0].Phases
	importertest.Equal(t, []float64{3, 512}, []float64{*want[0].Seconds, *want[1].Seconds}) // per-char covers 3 MiB, not the file
	for _, saved := range []string{
		strings.NewReplacer(",", ";", ".", ",", "box", `"box"`).Replace(printed) + ";;",
		strings.ReplaceAll(printed, ",", "\t"),
		strings.NewReplacer(",", ";", "2048", "2,048", "1024", "1.024E+03").Replace(printed),
		`"` + strings.ReplaceAll(printed, ",", `","`) + `"`,
	} {
		importertest.Equal(t, want, importertest.MustRead(t, saved).Summary().Runs[0].Phases)
	}
}
