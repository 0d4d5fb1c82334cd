package clock

import (
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	now := time.Date(2026, 1, 14, 9, 30, 0, 0, time.FixedZone("CET", 3600)) // a Wednesday
	for text, want := range map[string]string{
		"03:15": "01-14 03:15:00", "3:15:20": "01-14 03:15:20", "23:00": "01-13 23:00:00", "3pm": "01-13 15:00:00", "12:05 AM": "01-14 00:05:00",
		"yesterday 03:15": "01-13 03:15:00", "today 23:00": "01-14 23:00:00", "3 days ago 03:15": "01-11 03:15:00",
		"mon 03:15": "01-12 03:15:00", "Wednesday 10:00": "01-07 10:00:00", "sat 03:15": "01-10 03:15:00",
		"now": "01-14 09:30:00", "10m": "01-14 09:20:00", "90s ago": "01-14 09:28:30", "1d2h": "01-13 07:30:00",
		"2026-01-02T14:05:00Z": "01-02 15:05:00", "2026-01-02T14:05:00.25-05:00": "01-02 20:05:00.25",
		// Lull prints these.
		"2026-01-02 14:05:07": "01-02 14:05:07", "Jan 2 14:05:07 CET": "01-02 14:05:07", "08:05:07.250 UTC": "01-14 09:05:07.25",
		"20260102-140507-abcdef": "01-02 15:05:07",
		"":                       "", "15": "", "25:00": "", "03:61": "", "13pm": "", "03:15 PST": "", "someday 03:15": "", "2026-02-30 03:15": "", "yesterday": "",
	} {
		got, err := Parse(text, now)
		if shown := got.In(now.Location()).Format("01-02 15:04:05.99"); (err != nil) != (want == "") || err == nil && (shown != want || got.Year() != 2026) {
			t.Errorf("%q: got %v and %v, want %q", text, got, err, want)
		}
	}
	if got, err := Parse(Text(now), time.Now()); err != nil || !got.Equal(now) {
		t.Errorf("%q was read as %v: %v", Text(now), got, err)
	}
}
