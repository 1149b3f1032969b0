package store

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
	"weak"

	"github.com/klauspost/compress/zstd"
)

// An entry's chunks are one Zstandard stream of sections, each after its length.
// They are separate rows so that neither we nor SQLite hold a large stream whole.
const (
	chunkBytes = 256 << 10
	// reach is how far back the compressor finds a repeat, such as a text that is escaped in two ways.
	reach           = 1 << 20
	maxSectionBytes = 1 << 30
)

var errBadPayload = errors.New("what was stored of the entry cannot be read")

// A compressor is too large to make for each entry. With a concurrency of 1 it has no goroutines to end.
type compressor struct {
	zstd   *zstd.Encoder
	buffer *bufio.Writer
}

// SQLite takes one writer at a time, so one compressor of each level serves all. None is held between bursts of writes.
var spare struct {
	sync.Mutex
	compressors [zstd.SpeedDefault + 1]weak.Pointer[compressor]
}

// spareCompressor needs spare to be locked.
func spareCompressor(level zstd.EncoderLevel) *compressor {
	c := spare.compressors[level].Value()
	if c == nil {
		encoder, _ := zstd.NewWriter(nil, // It fails only for a bad option.
			zstd.WithEncoderLevel(level), zstd.WithAllLitEntropyCompression(true),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(reach), zstd.WithLowerEncoderMem(true))
		c = &compressor{encoder, bufio.NewWriterSize(nil, chunkBytes)}
		spare.compressors[level] = weak.Make(c)
	}
	return c
}

var decompressors = sync.Pool{New: func() any {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(reach)) // As above.
	return decoder
}}

// chunkRows reads or writes an entry's chunks in order.
type chunkRows struct {
	ctx    context.Context
	tx     querier
	entry  int64
	next   int
	unread []byte
	err    error // the database's, as against a fault in the data
}

func (c *chunkRows) Write(data []byte) (int, error) {
	if _, err := c.tx.ExecContext(c.ctx, "INSERT INTO chunks (entry, n, data) VALUES (?, ?, ?)", c.entry, c.next, data); err != nil {
		return 0, err
	}
	c.next++
	return len(data), nil
}

func (c *chunkRows) Read(into []byte) (int, error) {
	if len(c.unread) == 0 {
		err := c.tx.QueryRowContext(c.ctx, "SELECT data FROM chunks WHERE entry = ? AND n = ?", c.entry, c.next).Scan(&c.unread)
		if errors.Is(err, sql.ErrNoRows) {
			return 0, io.EOF
		}
		if c.err = err; err != nil {
			return 0, err
		}
		c.next++
	}
	n := copy(into, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func writeSections(ctx context.Context, tx querier, entry int64, level zstd.EncoderLevel, sections ...[]byte) error {
	spare.Lock()
	defer spare.Unlock()
	c := spareCompressor(level)
	c.buffer.Reset(&chunkRows{ctx: ctx, tx: tx, entry: entry})
	c.zstd.Reset(c.buffer)
	for _, section := range sections {
		for _, data := range [][]byte{binary.BigEndian.AppendUint32(nil, uint32(len(section))), section} {
			if _, err := c.zstd.Write(data); err != nil {
				return err
			}
		}
	}
	if err := c.zstd.Close(); err != nil {
		return err
	}
	return c.buffer.Flush()
}

// readSections returns an entry's first sections, and reads no further.
func readSections(ctx context.Context, tx querier, entry int64, count int) ([][]byte, error) {
	decoder, _ := decompressors.Get().(*zstd.Decoder)
	defer decompressors.Put(decoder)
	rows := &chunkRows{ctx: ctx, tx: tx, entry: entry}
	err := decoder.Reset(rows)
	sections := make([][]byte, count)
	for i := 0; i < count && err == nil; i++ {
		var length uint32
		if err = binary.Read(decoder, binary.BigEndian, &length); length > maxSectionBytes {
			err = errors.New("a section is too long")
		}
		if err == nil && length > 0 {
			sections[i] = make([]byte, length)
			_, err = io.ReadFull(decoder, sections[i])
		}
	}
	switch {
	case rows.err != nil:
		return nil, rows.err
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errBadPayload, err)
	}
	return sections, nil
}
