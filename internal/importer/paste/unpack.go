package paste

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime/quotedprintable"
	"regexp"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"

	"lull/recording"
)

// The limits on an input. docs/importing.md states them.
const (
	maxInputBytes = 16 << 30
	// Past freeExpansion bytes, gzip may not expand more than maxExpansion times. Its own ceiling is about 1000.
	freeExpansion, maxExpansion = 64 << 20, 400

	MaxLineBytes    = 4 << 20
	MaxSkippedBytes = 16 << 20
	MaxSkippedLines = 500_000
)

// ErrTooLarge is wrapped by the error for an input that passes a limit.
var ErrTooLarge = errors.New("input too large")

func TooLarge(limit int64, what string) error {
	return fmt.Errorf("%w: more than %d %s", ErrTooLarge, limit, what)
}

const (
	bufferSize = 64 << 10
	gzipMagic  = "\x1f\x8b"
)

// foreign lists the starts of files that users may mistake for readable ones.
var foreign = []struct{ magic, advice string }{
	{"PERFILE2", "this is perf's binary data; import the output of `perf script` instead"},
	{"gmon\x01", "this is gprof's binary data; import the output of `gprof` instead"},
	{gzipMagic, "this is compressed twice; unpack it first"},
	{"\x28\xb5\x2f\xfd", "this is compressed with zstd; unpack it first"},
	{"\xfd7zXZ", "this is compressed with xz; unpack it first"},
	{"BZh91AY", "this is compressed with bzip2; unpack it first"},
	{"PK\x03\x04", "this is a zip archive; unpack it first"},
}

// A meter counts the bytes read, and fails once they pass the limits.
type meter struct {
	r      io.Reader
	count  int64
	packed *meter // the compressed stream beneath, if any
}

func (m *meter) Read(p []byte) (int, error) {
	if m.count > maxInputBytes {
		return 0, TooLarge(maxInputBytes>>30, "GiB")
	}
	if m.packed != nil && m.count > freeExpansion && m.count > maxExpansion*m.packed.count {
		return 0, TooLarge(maxExpansion, "times its compressed size; unpack it first if that is right")
	}
	n, err := m.r.Read(p)
	m.count += int64(n)
	if m.packed != nil && err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("damaged gzip data: %w", err)
	}
	return n, err
}

// Unpack returns an input's content, decompressed if need be.
func Unpack(r io.Reader) (*bufio.Reader, error) {
	raw := &meter{r: r}
	content := bufio.NewReaderSize(raw, bufferSize)
	head, err := content.Peek(8)
	if bytes.HasPrefix(head, []byte(gzipMagic)) {
		var unzipped *gzip.Reader
		if unzipped, err = gzip.NewReader(content); err != nil {
			return nil, fmt.Errorf("damaged gzip data: %w", err)
		}
		content = bufio.NewReaderSize(&meter{r: unzipped, packed: raw}, bufferSize)
		head, err = content.Peek(8)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(head) == 0 {
		return nil, errors.New("the input is empty")
	}
	if recording.Is(head) {
		return nil, errors.New("this is a Lull recording, which needs no import; give it uncompressed to report, diff or export")
	}
	for _, kind := range foreign {
		if bytes.HasPrefix(head, []byte(kind.magic)) {
			return nil, errors.New(kind.advice)
		}
	}
	return content, nil
}

var (
	quotedPrintableHeader = regexp.MustCompile(`(?im)^Content-Transfer-Encoding: *quoted-printable`)
	quotedPrintableSign   = regexp.MustCompile(`=3D|=20\r?\n|[^=\n]=\r?\n`)
	plainOperand          = regexp.MustCompile(`\b(?:if|of|bs|count|io|bw|BW|IOPS|rw)=(?:[^3\r\n]|3[^D])`)
)

// Decode undoes UTF-16, with or without a byte-order mark, and a mail's quoted-printable.
func Decode(content *bufio.Reader) (io.Reader, error) {
	head, _ := content.Peek(512) // a lasting error comes again with the next read
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(i int) bool { return zeros[i] > len(head)/4 && zeros[1-i] <= len(head)/16 }
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")), mostly(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(content), nil
	case bytes.HasPrefix(head, []byte("\xfe\xff")), mostly(0):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(content), nil
	case zeros[0]+zeros[1] > len(head)/8:
		return nil, fmt.Errorf("binary data: %w", ErrUnknownFormat)
	}
	// Archives often decode a mail and keep its header, and there "bs=32k" must stay as it is.
	head, _ = content.Peek(bufferSize)
	if at := quotedPrintableHeader.FindIndex(head); at != nil && quotedPrintableSign.Match(head[at[1]:]) && !plainOperand.Match(head[at[1]:]) {
		return quotedprintable.NewReader(content), nil
	}
	return content, nil
}

// ErrUnknownFormat is wrapped by the error for an input in which nothing was recognised.
var ErrUnknownFormat = errors.New("found no output of dd, time, fio, iostat, perf or another tool that Lull knows; `lull import --help` lists them")
