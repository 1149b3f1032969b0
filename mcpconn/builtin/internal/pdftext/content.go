package pdftext

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"sync"

	"github.com/ledongthuc/pdf"
)

const maxContentBytes = 64 << 20 // of one page, unpacked

var inlineImage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\bBI\s*/[^()]*?\sID\s.*?\sEI\s`) })

// interpret is pdf.Interpret, for a stream or an array of them, less what that
// trips over: it reads an inline image's bytes as operators, joins the last word
// of one stream to the first of the next, and never leaves an unclosed hex string.
func interpret(streams pdf.Value, do func(stack *pdf.Stack, operator string)) {
	var content bytes.Buffer
	add := func(stream pdf.Value) {
		_, _ = io.CopyN(&content, stream.Reader(), int64(maxContentBytes-content.Len())) // What came before any damage still holds.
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
	pdf.Interpret(asStream(append(code, "%end\n"...)), do) // A comment, and no hex digit.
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
