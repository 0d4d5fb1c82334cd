package recording

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

// The layout is described in docs/format.md.
const (
	magic           = "\x89LULL\r\n\x1a"
	version         = 3
	fileHeaderSize  = len(magic) + 2
	chunkHeaderSize = 17
)

// The kinds of chunk.
const (
	kindRun     = 'R'
	kindInfo    = 'I'
	kindFrames  = 'F'
	kindStacks  = 'K'
	kindThreads = 'T'
	kindSeries  = 'N'
	kindObjects = 'O'
	kindSlices  = 'S'
	kindPadding = 'P'
	kindEnd     = 'E'
)

// ErrForeign reports input that does not begin as a recording does.
var ErrForeign = errors.New("not a Lull recording")

var (
	errCut      = errors.New("the recording is cut short")
	errChecksum = errors.New("the checksum does not match, so the file is damaged")
)

// Is reports whether head, the first eight or more bytes of a file, begins a recording.
func Is(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

func fileHeader() []byte { return binary.LittleEndian.AppendUint16([]byte(magic), version) }

// readFileHeader returns the format's number.
func readFileHeader(in io.Reader) (uint16, error) {
	var header [fileHeaderSize]byte
	n, err := io.ReadFull(in, header[:])
	err = cutIfEOF(err)
	format := binary.LittleEndian.Uint16(header[len(magic):])
	switch {
	case err != nil && !errors.Is(err, errCut):
		return 0, err
	case n == 0:
		return 0, fmt.Errorf("%w: it is empty", ErrForeign)
	case !Is(header[:n]):
		return 0, ErrForeign
	case err != nil:
		return 0, fmt.Errorf("%w inside its header", errCut)
	case format == 0:
		return 0, errors.New("the header names format 0, so the file is damaged")
	case format > version:
		return 0, fmt.Errorf("the recording has format %d and this Lull reads up to format %d: use a newer Lull", format, version)
	}
	return format, nil
}

// A chunk is the unit of writing and of checking.
type chunk struct {
	kind    byte
	rawSize int    // after decompression
	stored  []byte // as in the file
}

func (c chunk) fileSize() int64 { return int64(chunkHeaderSize + len(c.stored)) }

// appendTo frames the chunk. The header has a checksum of its own, so that a
// damaged length is not taken for a cut.
func (c chunk) appendTo(out []byte, format uint16) []byte {
	start := len(out)
	out = append(out, c.kind)
	out = binary.LittleEndian.AppendUint32(out, uint32(len(c.stored)))
	out = binary.LittleEndian.AppendUint32(out, uint32(c.rawSize))
	out = binary.LittleEndian.AppendUint32(out, crc32.ChecksumIEEE(c.stored))
	out = binary.LittleEndian.AppendUint32(out, headerSum(format, out[start:]))
	return append(out, c.stored...)
}

// headerSum starts from the format's number since format 3, so that a damaged number is not read as another format.
func headerSum(format uint16, header []byte) uint32 {
	return crc32.Update(uint32(bit(format > 2, uint64(format))), crc32.IEEETable, header)
}

// readChunk reads and checks the next chunk, whose payload lives in buffer.
func readChunk(in io.Reader, format uint16, buffer *bytes.Buffer) (chunk, error) {
	var header [chunkHeaderSize]byte
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return chunk{}, cutIfEOF(err)
	}
	field := func(i int) uint32 { return binary.LittleEndian.Uint32(header[1+4*i:]) }
	storedSize, rawSize, payloadSum := field(0), field(1), field(2)
	if headerSum(format, header[:chunkHeaderSize-4]) != field(3) {
		return chunk{}, mismatch(header[:], in)
	}
	if err := checkChunkSize(int64(max(storedSize, rawSize))); err != nil {
		return chunk{}, err
	}
	buffer.Reset()
	if _, err := io.CopyN(buffer, in, int64(storedSize)); err != nil {
		return chunk{}, cutIfEOF(err)
	}
	if crc32.ChecksumIEEE(buffer.Bytes()) != payloadSum {
		return chunk{}, mismatch(buffer.Bytes(), in)
	}
	return chunk{header[0], int(rawSize), buffer.Bytes()}, nil
}

// mismatch explains data that failed its checksum. After a power loss a file can
// be longer than what reached the disk, so zeros up to its end are a cut.
func mismatch(data []byte, rest io.Reader) error {
	if !bytes.HasSuffix(data, []byte{0}) {
		return errChecksum
	}
	block := make([]byte, 64<<10)
	for range maxChunkSize / len(block) {
		n, err := io.ReadFull(rest, block)
		if bytes.Count(block[:n], []byte{0}) < n {
			break
		}
		if err != nil {
			return cutIfEOF(err)
		}
	}
	return errChecksum
}

func cutIfEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCut
	}
	return err
}
