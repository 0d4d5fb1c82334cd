package recording

import (
	"io"

	"github.com/klauspost/compress/zstd"
)

// chunkTarget is the payload size at which a list goes on in a new chunk. It
// is also zstd's window, and so sets the writer's memory.
const chunkTarget = 256 << 10

// A chunkWriter compresses and frames payloads. After an error it does nothing.
type chunkWriter struct {
	out            io.Writer
	zstd           *zstd.Encoder
	budget         budget
	encoder        encoder
	packed, framed []byte
	err            error
}

// writeRecords writes a list as chunks of whole records.
func writeRecords[T any](w *chunkWriter, kind byte, records []T, encode func(*encoder, T)) {
	e := &w.encoder
	for i, record := range records {
		start := len(e.data)
		encode(e, record)
		e.prefixLength(start)
		if len(e.data) >= chunkTarget || i == len(records)-1 {
			w.write(kind, e.data, e.cost)
			*e = encoder{data: e.data[:0]}
		}
	}
}

// write adds a chunk whose records will take cost bytes when they are read.
func (w *chunkWriter) write(kind byte, payload []byte, cost int64) {
	if w.err == nil && w.zstd == nil {
		w.zstd, w.err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(chunkTarget),
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true),
			zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false))
	}
	if w.err != nil {
		return
	}
	w.packed = w.zstd.EncodeAll(payload, w.packed[:0])
	if w.err = checkChunkSize(int64(max(len(payload), len(w.packed)))); w.err != nil {
		return
	}
	packed := chunk{kind, len(payload), w.packed}
	cost += int64(len(payload))
	// Data that compresses as well as a bomb does is padded until Read accepts it.
	if missing := w.budget.shortfall(cost) - packed.fileSize(); missing > 0 {
		w.writeStored(chunk{kind: kindPadding, stored: make([]byte, missing)})
	}
	if w.err == nil && w.budget.cost+cost > maxCost {
		w.err = errTooLarge
	}
	w.budget.cost += cost
	w.writeStored(packed)
}

func (w *chunkWriter) writeStored(c chunk) {
	if w.err != nil {
		return
	}
	w.framed = w.framed[:0]
	if w.budget.fileSize == 0 {
		w.framed = append(w.framed, fileHeader()...)
	}
	w.framed = c.appendTo(w.framed, version)
	w.budget.fileSize += int64(len(w.framed))
	_, w.err = w.out.Write(w.framed)
}
