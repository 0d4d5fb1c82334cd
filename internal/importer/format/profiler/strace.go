package profiler

import (
	"cmp"
	"regexp"
	"strings"

	"lull/analyze/cause"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// Strace reads the table of `strace -c` and `-C`.
type Strace struct{}

var (
	straceHeader = regexp.MustCompile(`^\s*% time\s+seconds\s+usecs/call\s+calls\s+errors\s+syscall`)
	straceRow    = regexp.MustCompile(`^\s*\d+[.,]\d+\s+(\d+[.,]\d+)\s+(?:\d+\s+)?(\d+)(?:\s+\d+)?\s+([a-z_]\w*)\s*$`)
	straceWall   = regexp.MustCompile(`strace(?: -\w*[eopPSuEsU] \S+| -\S+)*? (?:-[a-zA-Z]*w[a-zA-Z]*|--summary-wall-clock)(?: |$)`)
)

// straceWaits gives a cause to the calls whose wall time can only be one kind of wait. A read may be of anything.
var straceWaits = map[string]cause.Cause{
	"fsync": cause.Sync, "fdatasync": cause.Sync, "sync": cause.Sync, "syncfs": cause.Sync, "msync": cause.Sync,
	"nanosleep": cause.Sleep, "clock_nanosleep": cause.Sleep, "flock": cause.Lock,
}

func (Strace) Read(in *paste.Lines, doc *result.Document) bool {
	if !strings.Contains(in.Text, "usecs/call") || !straceHeader.MatchString(in.Text) {
		return false
	}
	const longestGap = 4 // rules, blank lines and elisions
	header := in.Number
	var p *result.Profile
	for gap := 0; len(in.Peek()) < scan.MaxRowBytes; in.Next() {
		row := straceRow.FindStringSubmatch(in.Peek())
		if row == nil {
			if gap++; gap > longestGap || strings.Trim(in.Peek(), "-. \t") != "" {
				break
			}
			continue
		}
		if gap = 0; p == nil {
			p = newStraceProfile(doc)
		}
		seconds := scan.Number(row[1])
		if row[3] == "total" {
			in.Next()
			addUnlisted(p, seconds)
			return true
		}
		why := cause.Unsplit
		if p.Waits {
			why = cmp.Or(straceWaits[row[3]], why)
		} else if strings.Contains(doc.Command.Text, "strace ") {
			why = cause.CPUOther
		}
		p.AddFrames("", seconds, scan.Number(row[2]), recording.Frame{Function: row[3]}, recording.Frame{Function: string(why)})
	}
	if p == nil {
		doc.LeaveOut(header, "this table of strace's has no rows")
	}
	return true
}

func newStraceProfile(doc *result.Document) *result.Profile {
	p := doc.NewProfile("strace", "")
	p.WeighIn("seconds")
	switch typed := doc.Command.Text; {
	case straceWall.MatchString(typed):
		p.Waits = true
		p.Set("clock", "wall")
		p.Note("strace -w counts the wall time in system calls, added over threads, and slows each call. Time in user code is missing.")
	case strings.Contains(typed, "strace "):
		p.Set("clock", "system CPU")
		p.Note("Without -w, strace counts only the CPU time of system calls, so their waits are missing.")
	default:
		p.Set("clock", "unknown")
		p.Note("strace counts CPU time, or wall time with -w. The input does not show the command, so the kind of time is unknown.")
	}
	return p
}

// addUnlisted makes up the rows that were cut from a table with a known total.
func addUnlisted(p *result.Profile, total float64) {
	const rounding = 0.005
	if total-p.Weight > rounding*total {
		p.AddFrames("", total-p.Weight, 0, recording.Frame{Function: recording.UnlistedFunction})
	}
}
