// Package pdftext extracts the text of a PDF. It is no API.
//
// The library underneath parses the file. Its own text extraction looks up a
// font again for every glyph, which takes minutes for a book, and knows neither
// forms nor the widths of two-byte fonts, so pages are read here.
package pdftext

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/ledongthuc/pdf"
)

const (
	timeout  = 2 * time.Minute
	maxNodes = 40_000 // pages, and the nodes above them
	maxDepth = 32     // of the page tree, and of forms in forms
)

// Extract returns a PDF's text, with a form feed after each page. It stops soon
// after limit bytes. A page that is damaged, or too large, gives what came before
// that, and its number is among partial.
func Extract(ctx context.Context, data []byte, limit int) (text string, partial []int, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("reading it took more than %v", timeout))
	defer cancel()
	type result struct {
		text    string
		partial []int
		err     error
	}
	// The parser panics on a damaged file, and cannot always be interrupted.
	done := make(chan result, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- result{err: fmt.Errorf("it is not a PDF that can be read: %.100v", cause)}
			}
		}()
		d := document{ctx: ctx, limit: limit, fonts: map[string]*font{}}
		text, err := d.read(data)
		done <- result{text, d.partial, err}
	}()
	select {
	case r := <-done:
		return r.text, r.partial, r.err
	case <-ctx.Done():
		return "", nil, context.Cause(ctx)
	}
}

// A source stops a parser that is no longer waited for, or that follows an object which refers to itself.
type source struct {
	*bytes.Reader
	ctx   context.Context
	reads int // left
}

func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	const deepestStack = 2000
	if s.reads--; s.reads < 0 || runtime.Callers(deepestStack, make([]uintptr, 1)) > 0 {
		panic("an object refers to itself")
	}
	if err := s.ctx.Err(); err != nil {
		panic(err)
	}
	return s.Reader.ReadAt(p, offset)
}

type document struct {
	ctx          context.Context
	text         bytes.Buffer
	limit, nodes int
	fonts        map[string]*font
	pages        int   // read so far
	partial      []int // the pages that had damage
	damage       error // of the first of them
}

func (d *document) read(data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte("%PDF-2.")) {
		data = append([]byte("%PDF-1."), data[len("%PDF-2."):]...) // The parser refuses only the number.
	}
	if end := bytes.LastIndex(data, []byte("%%EOF")); end >= 0 {
		data = data[:end+len("%%EOF")] // Padding may follow.
	}
	if err := checkIndex(data); err != nil {
		return "", fmt.Errorf("it is not a PDF that can be read: %w", err)
	}
	// An index of objects that takes far more reads than the file has blocks leads back to itself.
	file := &source{bytes.NewReader(data), d.ctx, 10_000 + len(data)/256}
	reader, err := pdf.NewReader(file, int64(len(data)))
	file.reads = math.MaxInt
	switch {
	case errors.Is(err, pdf.ErrInvalidPassword):
		return "", errors.New("the PDF needs a password")
	case err != nil:
		return "", fmt.Errorf("it is not a PDF that can be read: %.100w", err)
	}
	d.walk(func() pdf.Value { return reader.Trailer().Key("Root").Key("Pages") }, pdf.Value{}, 0)
	switch empty := len(bytes.TrimSpace(d.text.Bytes())) == 0; {
	case d.ctx.Err() != nil:
		return "", context.Cause(d.ctx)
	case d.nodes > maxNodes:
		return "", errors.New("the PDF has more than about 40,000 pages; split it")
	case empty && d.damage != nil:
		return "", d.damage
	case empty:
		return "", errors.New("the PDF has no text; if it is a scan, run OCR on it first")
	}
	return mend(d.text.String()), nil
}

// walk reads the pages under a node. One that cannot be loaded counts as a page.
func (d *document) walk(load func() pdf.Value, resources pdf.Value, depth int) {
	if d.nodes++; d.nodes > maxNodes || depth > maxDepth || d.text.Len() > d.limit {
		return
	}
	isPage := true
	defer func() {
		if cause := recover(); cause != nil {
			d.noteDamage(cause)
		}
		if isPage {
			d.pages++
			d.text.WriteByte('\f')
		}
	}()
	node := load()
	if own := node.Key("Resources"); !own.IsNull() {
		resources = own
	}
	kids := node.Key("Kids")
	isPage = kids.IsNull()
	for i := range kids.Len() {
		d.walk(func() pdf.Value { return kids.Index(i) }, resources, depth+1)
	}
	switch {
	case node.IsNull():
		d.noteDamage("a page is missing")
	case isPage:
		p := page{document: d, state: state{transform: identity, stretch: 1}}
		p.run(node.Key("Contents"), resources, 0)
	}
}

// noteDamage marks the page that is being read.
func (d *document) noteDamage(cause any) {
	if d.damage == nil {
		d.damage = fmt.Errorf("its pages cannot be read: %.100v", cause)
	}
	d.partial = slices.Compact(append(d.partial, d.pages+1))
}

// mend undoes typesetting that would hide a word from a search.
func mend(text string) string {
	text = strings.NewReplacer("ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl", "\u00ad\n", "", "\u00ad", "").Replace(text)
	return regexp.MustCompile(`(\p{Ll})-\n(\p{Ll})`).ReplaceAllString(text, "$1$2")
}
