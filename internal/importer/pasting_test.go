package importer

import (
	"bytes"
	"compress/gzip"
	"mime/quotedprintable"
	"strings"
	"testing"
	"testing/iotest"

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

func gzipped(text string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func quotedPrintableMail(text string) string {
	var mail strings.Builder
	mail.WriteString("Content-Transfer-Encoding: quoted-printable\n\n")
	w := quotedprintable.NewWriter(&mail)
	_, _ = w.Write([]byte("# a = b\n" + text))
	_ = w.Close()
	return mail.String()
}

// pastings are ways in which text changes on its way to Lull, none of which may change what is read.
var pastings = map[string]func(string) string{
	"CRLF":             func(text string) string { return eachLine(text, "", "\r") },
	"byte-order mark":  func(text string) string { return "\uFEFF" + text },
	"no last newline":  func(text string) string { return strings.TrimSuffix(text, "\n") },
	"trailing spaces":  func(text string) string { return eachLine(text, "", "  ") },
	"quoted twice":     func(text string) string { return eachLine(text, "> > ", "") },
	"quoted in HTML":   func(text string) string { return eachLine(text, "&gt; ", "") },
	"coloured":         func(text string) string { return eachLine(text, "\x1b[1;32m", "\x1b[0m") },
	"UTF-16":           utf16(unicode.LittleEndian, unicode.UseBOM),
	"UTF-16BE, bare":   utf16(unicode.BigEndian, unicode.IgnoreBOM),
	"gzip":             gzipped,
	"quoted-printable": quotedPrintableMail,
	"in a mail": func(text string) string {
		return "Subject: 30% slower since 6.1\nContent-Type: text/plain; charset=utf-8\n\nI get 5 of these; the disk does 200\n\n" + text + "\nAny ideas? It was 3 times faster.\n-- \nSam\n"
	},
}

const plainCopy = "1000000 bytes (1.0 MB, 977 KiB) copied, 2.5 s, 400 kB/s\n"

var inputExamples = []example{
	{name: "empty", failure: "in: the input is empty"},
	{name: "prose", input: "It took 5 seconds; that is slow.\n", failure: "in: found no output of dd"},
	{name: "other JSON", input: `{"jobs": [{"id": 1}]}`, failure: "found no output"},
	{name: "binary", input: "\x7fELF\x02\x01\x01" + strings.Repeat("\x00", 64), failure: "binary data"},
	{name: "perf.data", input: "PERFILE2h\x00\x00", failure: "import the output of `perf script`"},
	{name: "zstd", input: "\x28\xb5\x2f\xfd....", failure: "zstd; unpack it first"},
	{name: "cut gzip", input: gzipped(plainCopy)[:30], failure: "damaged gzip data"},
}

func TestInputsThatCannotBeRead(t *testing.T) { checkExamples(t, inputExamples) }

func TestLatin1(t *testing.T) {
	example{want: []string{"dd: 400000 B/s"}}.check(t, "1000000 octets (1,0 MB) copi\xe9s, 2,5 s, 400 kB/s\n")
}

func TestMailThatWasDecodedAlready(t *testing.T) {
	mail := "Content-Transfer-Encoding: quoted-printable\n\nx =3D y\n$ dd if=/dev/sda of=/dev/null bs=32k\n" + plainCopy
	example{want: []string{"raw read 32 KiB: 400000 B/s"}}.check(t, mail)
}

func TestInputThatTrickles(t *testing.T) {
	rec, err := Read("pipe", iotest.OneByteReader(strings.NewReader(quotedPrintableMail(plainCopy+plainCopy))))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, 2, len(rec.Runs[0].Phases))
}

func TestNamesStayText(t *testing.T) {
	set := mustRead(t, "main;\x1b]0;title\x07ev\u202eil\x1b[2J\x08 3\n")
	equal(t, []string{"3 samples: evil=3"}, describe(set.Summary()))
}
