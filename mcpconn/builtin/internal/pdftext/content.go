package pdftext

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ledongthuc/pdf"

	"github.com/triptych/triptych/provider/base/lazyregexp"
)

const (
	maxContentBytes = 64 << 20 // of one page, unpacked
	// maxOperandBytes bounds a stretch with no operator, all of which the parser holds at many times its size.
	maxOperandBytes = 4 << 20
)

var inlineImage = lazyregexp.New(`(?s)\bBI\s*/[^()]*?\sID\s.*?\sEI\s`)

// interpret is pdf.Interpret, for a stream or an array of them, less what that
// trips over: it reads an inline image's bytes as operators, joins the last word
// of one stream to the first of the next, and never leaves an unclosed hex string.
func (d *document) interpret(streams pdf.Value, do func(stack *pdf.Stack, operator string)) {
	var content bytes.Buffer
	add := func(stream pdf.Value) {
		// What came before any damage still holds.
		if err := unpack(&content, stream); err != nil {
			d.noteDamage(err)
		}
		content.WriteByte('\n')
	}
	if streams.Kind() == pdf.Stream {
		add(streams)
	}
	for i := range streams.Len() {
		add(streams.Index(i))
	}
	code := content.Bytes()
	if bytes.Contains(code, []byte("BI")) {
		code = inlineImage().ReplaceAll(code, []byte(" "))
	}
	if end := endOfSense(code); end < len(code) {
		d.noteDamage("a page has megabytes of operands and no operator")
		code = code[:end]
	}
	pdf.Interpret(asStream(append(code, "\n%end\n"...)), do) // A comment, and no hex digit.
}

func unpack(content *bytes.Buffer, stream pdf.Value) error {
	parameters := stream.Key("DecodeParms")
	for i := range max(parameters.Len(), 1) {
		if max(parameters.Key("Columns").Int64(), parameters.Index(i).Key("Columns").Int64()) > maxCount {
			return errors.New("a page's compression is damaged")
		}
	}
	switch _, err := io.CopyN(content, stream.Reader(), int64(maxContentBytes-content.Len())); {
	case err == nil:
		return fmt.Errorf("a page unpacks to more than %d MiB", maxContentBytes>>20)
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}

// endOfSense returns where the first overlong stretch with no bare word starts, or else the length.
func endOfSense(code []byte) int {
	const longestOperator = 3
	start := 0
	for i, c := range code {
		if lower := c | 0x20; lower >= 'a' && lower <= 'z' && (i == 0 || code[i-1] <= ' ' || strings.IndexByte(")]>", code[i-1]) >= 0) {
			start = i
		} else if i-start > maxOperandBytes {
			return min(start+longestOperator, len(code))
		}
	}
	return len(code)
}

// asStream wraps bytes in the smallest PDF, the only thing that the library makes a stream of.
func asStream(code []byte) pdf.Value {
	const header = "%PDF-1.4\n"
	file := fmt.Appendf(nil, "%s1 0 obj\n<< /Length %d >>\nstream\n%s\nendstream\nendobj\n", header, len(code), code)
	file = fmt.Appendf(file, "xref\n1 1\n%010d 00000 n \ntrailer\n<< /Size 2 /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n", len(header), len(file))
	reader, err := pdf.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		panic(err) // It counts as damage to the page.
	}
	return reader.Trailer().Key("Root")
}
