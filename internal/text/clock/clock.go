// Package clock reads and writes times of day, as people type them.
package clock

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Text writes an instant in local time, in a form that Parse reads.
func Text(t time.Time) string { return t.Local().Round(time.Second).Format(time.DateTime) }

// Between writes two instants, with the date once if they share it.
func Between(from, to time.Time) string {
	first, second := Text(from), Text(to)
	if date := first[:len(time.DateOnly)+1]; strings.HasPrefix(second, date) {
		second = second[len(date):]
	}
	return first + " to " + second
}

var (
	days    = regexp.MustCompile(`^(\d{1,4})d`)
	daysAgo = regexp.MustCompile(`^(\d{1,4}) days? ago$`)
	// timeOfDay parts a text into a day, a time and a zone.
	timeOfDay = regexp.MustCompile(`^(?:(.*?),?[ t])??(\d{1,2})(?::(\d\d)(?::(\d\d(?:\.\d+)?))?)? ?(am|pm)?(?: ?([a-z]{1,5}|[+-]\d\d(?::?\d\d)?))?$`)
	id        = regexp.MustCompile(`^\d{8}-\d{6}`)
)

// Parse reads an instant, such as "03:15", "yesterday 3:15pm", "mon 03:15", "2026-01-31 03:15:20", "10m ago" or an incident's id.
// Whatever is left out makes it the latest such instant up to now, in now's zone.
func Parse(text string, now time.Time) (time.Time, error) {
	words := strings.Join(strings.Fields(strings.ToLower(text)), " ")
	if ago, err := Length(strings.TrimPrefix(strings.TrimSuffix(words, " ago"), "-")); err == nil {
		return now.Add(-ago), nil
	}
	if t, err := time.Parse("20060102-150405", id.FindString(words)); err == nil {
		return t, nil
	}
	if words == "now" {
		return now, nil
	}
	if t, ok := parseTimeOfDay(words, now); ok {
		return t, nil
	}
	return time.Time{}, fmt.Errorf("%.60q is not a time such as 03:15, 'yesterday 03:15', '2026-01-31 03:15' or 10m", text)
}

// Length reads one such as 90s, 1h30m or 2d.
func Length(text string) (length time.Duration, err error) {
	var count int
	if match := days.FindStringSubmatch(text); match != nil {
		count, _ = strconv.Atoi(match[1]) // it is all digits
		text = "0s" + text[len(match[0]):]
	}
	if length, err = time.ParseDuration(text); err != nil || length < 0 {
		return 0, fmt.Errorf("want a length such as 90s, 5m or 2h")
	}
	return length + time.Duration(count)*24*time.Hour, nil
}

func parseTimeOfDay(words string, now time.Time) (t time.Time, ok bool) {
	match := timeOfDay.FindStringSubmatch(words)
	if match == nil || match[3] == "" && match[5] == "" {
		return t, false
	}
	// These are digits, or absent and so 0.
	hour, _ := strconv.Atoi(match[2])
	minute, _ := strconv.Atoi(match[3])
	second, _ := time.ParseDuration(match[4] + "s")
	if half := match[5]; half != "" && hour > 12 || hour > 23 || minute > 59 || second >= time.Minute {
		return t, false
	} else if half != "" {
		hour = hour%12 + map[string]int{"pm": 12}[half]
	}
	zone := zoneOf(match[6], now)
	if zone == nil {
		return t, false
	}
	now = now.In(zone)
	on := func(day time.Time) time.Time {
		return time.Date(day.Year(), day.Month(), day.Day(), hour, minute, 0, 0, zone).Add(second)
	}
	day := match[1]
	if date, err := time.Parse(time.DateOnly, day); err == nil {
		return on(date), true
	}
	if ago := daysAgo.FindStringSubmatch(strings.NewReplacer("today", "0 days ago", "yesterday", "1 day ago").Replace(day)); ago != nil {
		count, _ := strconv.Atoi(ago[1])
		return on(now.AddDate(0, 0, -count)), true
	}
	for back := range 367 {
		t = on(now.AddDate(0, 0, -back))
		for _, layout := range []string{"", "Mon", "Monday", "Jan 2", "January 2", "2 Jan", "2 January"} {
			if strings.EqualFold(t.Format(layout), day) && !t.After(now) {
				return t, true
			}
		}
	}
	return t, false
}

// zoneOf knows UTC, offsets, and the names that now's zone has in summer and winter. It returns nil for any other.
func zoneOf(name string, now time.Time) *time.Location {
	switch name {
	case "":
		return now.Location()
	case "z", "utc", "gmt":
		return time.UTC
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, name); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(name, offset)
		}
	}
	for _, months := range []int{0, 4, 8} {
		if own, offset := now.AddDate(0, -months, 0).Zone(); strings.EqualFold(own, name) {
			return time.FixedZone(own, offset)
		}
	}
	return nil
}
