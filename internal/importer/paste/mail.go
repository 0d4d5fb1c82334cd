package paste

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"strconv"

	"golang.org/x/text/transform"
)

var (
	quotedPrintableHeader = regexp.MustCompile(`(?im)^Content-Transfer-Encoding: *quoted-printable`)
	quotedPrintableSign   = regexp.MustCompile(`=3D|=20\r?\n|[^=\n]=\r?\n`)
	plainOperand          = regexp.MustCompile(`\b(?:if|of|bs|count|io|bw|BW|IOPS|rw)=(?:[^3\r\n]|3[^D])`)
)

// decodeMail undoes quoted-printable. Archives often decode a mail and keep its
// header, and there "bs=32k" must stay as it is, so the body has to show signs of it too.
func decodeMail(content *bufio.Reader) io.Reader {
	head, _ := content.Peek(bufferSize) // a lasting error comes again with the next read
	header := quotedPrintableHeader.FindIndex(head)
	if header == nil {
		return content
	}
	body := head[header[1]:]
	if !quotedPrintableSign.Match(body) || plainOperand.Match(body) {
		return content
	}
	return transform.NewReader(content, quotedPrintable{})
}

// quotedPrintable decodes leniently: mime/quotedprintable stops at the first
// fault, and a mail's headers and other parts are full of them.
type quotedPrintable struct{ transform.NopResetter }

func (quotedPrintable) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		if written == len(dst) {
			return written, read, transform.ErrShortDst
		}
		c, length := src[read], 1
		if c == '=' {
			code := src[read+1 : min(read+3, len(src))]
			if len(code) < 2 && !atEOF {
				return written, read, transform.ErrShortSrc
			}
			if bytes.HasPrefix(code, []byte("\n")) || string(code) == "\r\n" {
				read += 2 + bytes.IndexByte(code, '\n')
				continue
			}
			if value, err := strconv.ParseUint(string(code), 16, 8); err == nil && len(code) == 2 {
				c, length = byte(value), 3
			}
		}
		dst[written] = c
		written, read = written+1, read+length
	}
	return written, read, nil
}
