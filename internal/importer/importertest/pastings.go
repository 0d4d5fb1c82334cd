package importertest

import (
	"bytes"
	"compress/gzip"
	"html"
	"mime/quotedprintable"
	"strings"

	pprof "github.com/google/pprof/profile"
	"golang.org/x/text/encoding/unicode"
)

func eachLine(text, before, after string) string {
	return before + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", after+"\n"+before) + after + "\n"
}

func utf16(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
	return func(text string) string {
		encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return encoded
	}
}

func Gzipped(text string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func QuotedPrintableMail(text string) string {
	var mail strings.Builder
	mail.WriteString("Content-Transfer-Encoding: quoted-printable\n\n")
	w := quotedprintable.NewWriter(&mail)
	_, _ = w.Write([]byte("# a = b\n" + text))
	_ = w.Close()
	return mail.String()
}

// Pastings are ways in which text changes on its way to Lull, none of which may change what is read.
var Pastings = map[string]func(string) string{
	"CRLF":             func(text string) string { return eachLine(text, "", "\r") },
	"byte-order mark":  func(text string) string { return "\uFEFF" + text },
	"no last newline":  func(text string) string { return strings.TrimSuffix(text, "\n") },
	"trailing spaces":  func(text string) string { return eachLine(text, "", "  ") },
	"quoted twice":     func(text string) string { return eachLine(text, "> > ", "") },
	"quoted in HTML":   func(text string) string { return eachLine(text, "&gt; ", "") },
	"in a CI log":      func(text string) string { return eachLine(text, "2025-01-02T03:04:05.678Z ", "") },
	"in the journal":   func(text string) string { return eachLine(text, "Jan 02 03:04:05 host job.sh[77]: ", "") },
	"from a container": func(text string) string { return eachLine(text, "bench-1  | [03:04:05] ", "") },
	"in a code fence":  func(text string) string { return "```console\n" + text + "\n```\n" },
	"in a forum":       func(text string) string { return "[CODE]" + strings.TrimSuffix(text, "\n") + "[/CODE]\n" },
	"in a web page":    func(text string) string { return "<pre><code>" + html.EscapeString(text) + "</code></pre>\n" },
	"coloured":         func(text string) string { return eachLine(text, "\x1b[1;32m", "\x1b[0m") },
	"UTF-16":           utf16(unicode.LittleEndian, unicode.UseBOM),
	"UTF-16BE, bare":   utf16(unicode.BigEndian, unicode.IgnoreBOM),
	"gzip":             Gzipped,
	"quoted-printable": QuotedPrintableMail,
	"in a mail": func(text string) string {
		return "Subject: 30% slower since 6.1\nContent-Type: text/plain; charset=utf-8\n\nI get 5 of these; the disk does 200\n\n" + text + "\nAny ideas? It was 3 times faster.\n-- \nSam\n"
	},
}

const PlainCopy = "1000000 bytes (1.0 MB, 977 KiB) copied, 2.5 s, 400 kB/s\n"

func PprofOf(values []int64, types ...string) string {
	kernel := &pprof.Mapping{ID: 1, File: "[kernel.kallsyms]"}
	functions := []*pprof.Function{{ID: 1, Name: "copy"}, {ID: 2, Name: "vfs_read"}}
	locations := []*pprof.Location{{ID: 1, Mapping: kernel, Line: []pprof.Line{{Function: functions[0]}, {Function: functions[1]}}}, {ID: 2}}
	p := &pprof.Profile{
		Mapping: []*pprof.Mapping{kernel}, Function: functions, Location: locations,
		Sample: []*pprof.Sample{{Location: locations, Value: values, Label: map[string][]string{"comm": {"dd"}}}},
	}
	for _, kind := range types {
		name, unit, _ := strings.Cut(kind, "/")
		p.SampleType = append(p.SampleType, &pprof.ValueType{Type: name, Unit: unit})
	}
	var file strings.Builder
	_ = p.WriteUncompressed(&file)
	return file.String()
}

var CPUProfile = PprofOf([]int64{3, 30}, "samples/count", "cpu/milliseconds")
