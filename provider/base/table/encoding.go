package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A decoder turns a file's bytes into UTF-8.
type decoder struct {
	io.Reader
	source   *io.SectionReader
	fallback westernFallback
}

func newDecoder(source *io.SectionReader, label string) (*decoder, error) {
	d := &decoder{source: io.NewSectionReader(source, 0, source.Size())}
	head := make([]byte, 8)
	n, _ := source.ReadAt(head, 0) // A failure shows again at the first read.
	head = head[:n]
	if err := refuseBinary(head); err != nil {
		return nil, err
	}
	var unmarked transform.Transformer = &d.fallback
	switch {
	case label != "":
		named, err := htmlindex.Get(label)
		if err != nil {
			return nil, fmt.Errorf("--encoding %q is unknown; try utf-8, windows-1251, shift_jis or gbk", label)
		}
		unmarked = named.NewDecoder()
	case n >= 2 && head[0] != 0 && head[1] == 0:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case n >= 2 && head[0] == 0 && head[1] != 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	d.Reader = transform.NewReader(d.source, unicode.BOMOverride(unmarked))
	return d, nil
}

func refuseBinary(head []byte) error {
	for _, known := range []struct{ magic, advice string }{
		{"PK\x03\x04", "this is a workbook or a zip archive; save the sheet as CSV"},
		{"\xd0\xcf\x11\xe0", "this is an Excel workbook; save the sheet as CSV"},
		{"\x1f\x8b", "this is a gzip archive; unpack it first"},
		{"PAR1\x15", "this is a Parquet file; save it as CSV or JSON Lines"},
		{"%PDF-", "this is a PDF, not a table; export the table as CSV"},
		{"SQLite f", "this is a SQLite database; export the table as CSV"},
		{"\xff\xfe\x00\x00", "this is UTF-32; save it as UTF-8"},
	} {
		if bytes.HasPrefix(head, []byte(known.magic)) {
			return errors.New(known.advice)
		}
	}
	return nil
}

// isBinary allows for the stray NUL, and the padding at the end, that some exports leave.
func isBinary(sample []byte, whole bool) bool {
	if whole {
		sample = bytes.TrimRight(sample, "\x00")
	}
	controls := 0
	for _, c := range sample {
		if c < '\t' && c != 1 || c > '\r' && c < 0x1a { // Hive puts 1 between cells.
			controls++
		}
	}
	return len(sample) == 0 || controls > 4 && controls*20 > len(sample)
}

func (d *decoder) guessed() bool { return d.fallback.used }

func (d *decoder) offset() int64 {
	at, _ := d.source.Seek(0, io.SeekCurrent) // It cannot fail.
	return at
}

// westernFallback passes UTF-8 through and reads any other byte as
// Windows-1252. Deciding byte by byte keeps it a stream: a file's first accent
// may be on its last line.
type westernFallback struct {
	transform.NopResetter
	used bool
	run  int // bytes that were not UTF-8 since the last ASCII one
}

// Western words have few accents in a row; Cyrillic or Chinese in a legacy
// encoding is nothing else.
const maxAccentRun = 3

func (w *westernFallback) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for nSrc < len(src) {
		if len(dst)-nDst < utf8.UTFMax {
			return nDst, nSrc, transform.ErrShortDst
		}
		if c := src[nSrc]; c < utf8.RuneSelf {
			dst[nDst] = c
			nDst, nSrc, w.run = nDst+1, nSrc+1, 0
			continue
		}
		if !atEOF && !utf8.FullRune(src[nSrc:]) {
			return nDst, nSrc, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(src[nSrc:])
		if size == 1 {
			r, w.used = charmap.Windows1252.DecodeByte(src[nSrc]), true
			if w.run++; w.run > maxAccentRun {
				return nDst, nSrc, errors.New("the text is not UTF-8, UTF-16 or Windows-1252; name its encoding with --encoding, such as windows-1251, shift_jis or gbk")
			}
		}
		nDst += utf8.EncodeRune(dst[nDst:], r)
		nSrc += size
	}
	return nDst, nSrc, nil
}
