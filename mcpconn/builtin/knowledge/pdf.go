package knowledge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/ledongthuc/pdf"
)

const (
	pdfTimeout  = time.Minute
	maxPDFPages = 20_000
)

// pdfText returns a PDF's text with a form feed after each page. The parser
// panics on a damaged file and cannot be interrupted, so it runs on its own.
func pdfText(ctx context.Context, data []byte) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, pdfTimeout, fmt.Errorf("reading it took more than %v", pdfTimeout))
	defer cancel()
	type result struct {
		text string
		err  error
	}
	done := make(chan result, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- result{err: fmt.Errorf("it is not a PDF that can be read: %.100v", cause)}
			}
		}()
		text, err := readPDF(ctx, data)
		done <- result{text, err}
	}()
	select {
	case r := <-done:
		return r.text, r.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func readPDF(ctx context.Context, data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte("%PDF-2.")) {
		data = append([]byte("%PDF-1."), data[len("%PDF-2."):]...) // The parser refuses only the number.
	}
	reader, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	switch {
	case errors.Is(err, pdf.ErrInvalidPassword):
		return "", errors.New("the PDF needs a password")
	case err != nil:
		return "", fmt.Errorf("it is not a PDF that can be read: %w", err)
	case reader.NumPage() > maxPDFPages:
		return "", fmt.Errorf("the PDF has more than %d pages", maxPDFPages)
	}
	var text strings.Builder
	for n := 1; n <= reader.NumPage() && text.Len() <= MaxDocumentBytes && ctx.Err() == nil; n++ {
		if page := reader.Page(n); !page.V.IsNull() && !page.V.Key("Contents").IsNull() {
			writePage(&text, page.Content().Text)
		}
		text.WriteByte('\f')
	}
	if strings.TrimSpace(text.String()) == "" {
		return "", errors.New("the PDF has no text; if it is a scan, run OCR on it first")
	}
	return text.String(), context.Cause(ctx)
}

// writePage joins glyphs in the order drawn. A PDF often has no spaces or line
// ends, only positions, so the gaps tell where they are.
func writePage(text *strings.Builder, glyphs []pdf.Text) {
	var previous pdf.Text
	for _, glyph := range glyphs {
		if glyph.S == "\n" || glyph.S == "\ufffd" {
			continue // The parser puts one after each run of glyphs, even in a word.
		}
		size := max(math.Abs(glyph.FontSize), 1)
		switch down, gap := math.Abs(previous.Y-glyph.Y), glyph.X-previous.X-previous.W; {
		case previous.S == "":
		case down > 1.7*size:
			text.WriteString("\n\n")
		case down > 0.6*size:
			text.WriteByte('\n')
		case (gap > 0.15*size || gap < -size) && previous.S != " " && glyph.S != " ":
			text.WriteByte(' ')
		}
		text.WriteString(glyph.S)
		previous = glyph
	}
}
