package importer_test

import (
	"strings"
	"testing"
	"testing/iotest"

	"lull/internal/importer"
	"lull/internal/importer/importertest"
)

var inputExamples = []importertest.Example{
	{Name: "empty", Failure: "in: the input is empty"},
	{Name: "prose", Input: "It took 5 seconds; that is slow.\n", Failure: "in: found no output of dd"},
	{Name: "other JSON", Input: `{"jobs": [{"id": 1}]}`, Failure: "found no output"},
	{Name: "binary", Input: "\x7fELF\x02\x01\x01" + strings.Repeat("\x00", 64), Failure: "binary data"},
	{Name: "perf.data", Input: "PERFILE2h\x00\x00", Failure: "import the output of `perf script`"},
	{Name: "zstd", Input: "\x28\xb5\x2f\xfd....", Failure: "zstd; unpack it first"},
	{Name: "cut gzip", Input: importertest.Gzipped(importertest.PlainCopy)[:30], Failure: "damaged gzip data"},
}

func TestInputsThatCannotBeRead(t *testing.T) { importertest.CheckExamples(t, inputExamples) }

func TestLatin1(t *testing.T) {
	importertest.Example{Want: []string{"dd: 400000 B/s"}}.Check(t, "1000000 octets (1,0 MB) copi\xe9s, 2,5 s, 400 kB/s\n")
}

func TestMailThatWasDecodedAlready(t *testing.T) {
	mail := "Content-Transfer-Encoding: quoted-printable\n\nx =3D y\n$ dd if=/dev/sda of=/dev/null bs=32k\n" + importertest.PlainCopy
	importertest.Example{Want: []string{"raw read 32 KiB: 400000 B/s"}}.Check(t, mail)
}

func TestInputThatTrickles(t *testing.T) {
	rec, err := importer.Read("pipe", iotest.OneByteReader(strings.NewReader(importertest.QuotedPrintableMail(importertest.PlainCopy+importertest.PlainCopy))))
	if err != nil {
		t.Fatal(err)
	}
	importertest.Equal(t, 2, len(rec.Runs[0].Phases))
}

func TestNamesStayText(t *testing.T) {
	set := importertest.MustRead(t, "main;\x1b]0;title\x07ev\u202eil\x1b[2J\x08 3\n")
	importertest.Equal(t, []string{"3 samples: evil=3"}, importertest.Describe(set.Summary()))
}

func FuzzEncodings(f *testing.F) {
	for _, paste := range importertest.Pastings {
		f.Add(paste(importertest.PlainCopy))
	}
	importertest.Fuzz(f, inputExamples)
}
