package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/transform"

	"github.com/triptych/triptych/provider/base/textfile"
)

// decode starts the reading of the file's text from its first byte.
func (r *Reader) decode() (*bufio.Reader, error) {
	head := make([]byte, min(sampleBytes, r.source.Size()))
	n, _ := r.source.ReadAt(head, 0) // A failure shows again at the first read.
	if err := refuseBinary(head[:n]); err != nil {
		return nil, err
	}
	if _, name := charset.Lookup(r.opts.Encoding); name == "" && r.opts.Encoding != "" {
		return nil, fmt.Errorf("--encoding %q is unknown; try utf-8, windows-1251, shift_jis or gbk", r.opts.Encoding)
	}
	r.bytes = io.NewSectionReader(r.source, 0, r.source.Size())
	r.decoder = textfile.NewDecoder(head[:n], fmt.Sprintf("text/csv; charset=%q", r.opts.Encoding))
	r.decoder.Refusal = errUnknownEncoding
	return bufio.NewReaderSize(transform.NewReader(r.bytes, r.decoder), sampleBytes), nil
}

var errUnknownEncoding = errors.New("the text is not UTF-8, UTF-16 or Windows-1252; name its encoding with --encoding, such as windows-1251, shift_jis or gbk")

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
