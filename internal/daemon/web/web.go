// Package web writes the daemon's own pages, which also work without scripts. Reports and diffs are package html's.
package web

import (
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/render/html"
	"lull/internal/text/plain"
	"lull/internal/text/shell"
	"lull/internal/text/units"
	"lull/internal/top"
)

// The paths that the forms post to, and the type of every page.
const (
	SignInPath  = "/sign-in"
	SignOutPath = "/sign-out"
	ContentType = "text/html; charset=utf-8"
)

const (
	// mostRows is how many incidents and jobs the overview lists.
	mostRows = 30
	// mostBusy is how many of top's rows it shows.
	mostBusy = 8
	// mostLines is how much of a job's output it shows.
	mostLines = 8
)

//go:embed assets/pages.html
var files embed.FS

//go:embed assets/pages.css
var ownStyle string

//go:embed assets/update.js
var updateScript string

//go:embed assets/choose.js
var chooseScript string

var pages = sync.OnceValue(func() *template.Template {
	style := html.Theme() + ownStyle
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(style) },
		"policy": func(script string) string {
			return fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'self'", html.Hash(style), html.Hash(script))
		},
		"text":    func(text string) string { return strings.ReplaceAll(plain.Text(text), " -> ", "\u00a0→ ") },
		"plain":   plain.Text,
		"rate":    units.Rate,
		"size":    func(bytes int64) string { return units.Size(float64(bytes)) },
		"percent": units.Percent,
		"when":    func(t time.Time) string { return t.Local().Format("Jan 2 15:04:05 MST") },
		"around": func(i api.Incident) string {
			const margin = 5 * time.Minute
			return timelineLink(i.Began.Add(-margin), cmp.Or(i.Ended, i.Began).Add(margin))
		},
		"seconds":   units.Seconds,
		"segments":  segments,
		"script":    func(script string) template.JS { return template.JS(script) },
		"command":   commandLine,
		"lastLines": lastLines,
	}).ParseFS(files, "assets/pages.html"))
})

// A segment is a part of a ledger's bar.
type segment struct {
	analyze.Entry
	Left, Width string
	// Listed is true if it is large enough to name.
	Listed bool
}

func segments(ledger []analyze.Entry) (all []segment) {
	var left float64
	for i, entry := range ledger {
		all = append(all, segment{entry, fmt.Sprintf("%.2f%%", 100*left), fmt.Sprintf("%.2f%%", 100*entry.Share), i < 4 && entry.Share >= 0.01})
		left += entry.Share
	}
	return all
}

// commandLine gives a job's command as it could be typed.
func commandLine(spec api.JobSpec) string {
	words := slices.Clone(spec.Command)
	if len(spec.Bench) > 0 {
		words = append([]string{"lull", "bench"}, spec.Bench...)
	}
	for i, word := range words {
		words[i] = shell.Quote(word)
	}
	return plain.Text(strings.Join(words, " "))
}

// lastLines gives the end of a job's output, with no control character but the line breaks.
func lastLines(output string) string {
	lines := strings.Split(strings.TrimRight(output, "\n"), "\n")
	lines = lines[max(0, len(lines)-mostLines):]
	for i, line := range lines {
		lines[i] = plain.Text(line)
	}
	return strings.Join(lines, "\n")
}

// A page is what every template gets.
type page struct {
	Title   string
	Status  *api.Status
	Refresh bool
	Script  string
	Content any
}

// An Overview is the front page. Its lists come newest first.
type Overview struct {
	Status    api.Status
	Targets   []api.Target
	Rows      []top.Row
	Incidents []api.Incident
	Jobs      []api.Job
	// Recordings are those that are still stored.
	Recordings []api.Recording
	// Step is how often the figures are renewed.
	Step time.Duration
	// Paused keeps the page from updating itself.
	Paused bool
}

// Starting reports whether no step has ended yet.
func (o Overview) Starting() bool { return len(o.Targets) == 0 || o.Targets[0].Updated.IsZero() }

// Stale returns when the figures were taken, if that is too long ago for them to pass for the present.
func (o Overview) Stale() time.Time {
	if o.Starting() || time.Since(o.Targets[0].Updated) < 3*max(o.Step, 2*time.Second) {
		return time.Time{}
	}
	return o.Targets[0].Updated
}

// Stored reports whether a recording can be linked to.
func (o Overview) Stored(id string) bool {
	return slices.ContainsFunc(o.Recordings, func(r api.Recording) bool { return r.ID == id })
}

// WriteOverview writes the targets with their ledgers, and the latest incidents and jobs.
func WriteOverview(w io.Writer, o Overview) error {
	o.Incidents, o.Jobs = o.Incidents[:min(len(o.Incidents), mostRows)], o.Jobs[:min(len(o.Jobs), mostRows)]
	o.Rows = o.Rows[:min(len(o.Rows), mostBusy)]
	p := page{Title: "Overview", Status: &o.Status, Content: o}
	if !o.Paused {
		p.Refresh, p.Script = true, updateScript
	}
	return pages().ExecuteTemplate(w, "overview", p)
}

// WriteRecordings writes the list from which two can be compared.
func WriteRecordings(w io.Writer, status api.Status, recordings []api.Recording) error {
	return pages().ExecuteTemplate(w, "recordings", page{Title: "Recordings", Status: &status, Content: recordings})
}

// Wanted reports whether a request comes from a browser's window.
func Wanted(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }

// SignIn refuses a request with the form for the token, which then leads to a link.
func SignIn(w http.ResponseWriter, complaint, link string) {
	refuse(w, http.StatusUnauthorized, "sign-in", page{Title: "Sign in", Content: struct{ Complaint, Link string }{complaint, link}})
}

// Failure answers with an error.
func Failure(w http.ResponseWriter, status int, err error) {
	refuse(w, status, "failure", page{Title: http.StatusText(status), Content: err.Error()})
}

func refuse(w http.ResponseWriter, status int, name string, p page) {
	w.Header().Set("Content-Type", ContentType)
	w.Header().Set("X-Frame-Options", "DENY")
	w.WriteHeader(status)
	_ = pages().ExecuteTemplate(w, name, p) // the client has gone
}
