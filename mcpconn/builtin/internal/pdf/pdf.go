// Package pdf extracts the text of a PDF with PDFium. PDFium runs as WebAssembly,
// so a hostile file reaches no other file, and its memory and time are capped.
package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/triptych/triptych/provider/base/lazyregexp"
)

const (
	timeout  = 5 * time.Minute
	maxPages = 40_000
)

// Extract returns a PDF's text, with a form feed after each page. It stops soon
// after limit bytes. A page that is damaged or too large is empty, and its number is among lost.
func Extract(ctx context.Context, data []byte, limit int) (text string, lost []int, err error) {
	if !bytes.Contains(data[:min(len(data), 1030)], []byte("%PDF")) { // PDFium looks no further, and is slow to load.
		return "", nil, errors.New("it is not a PDF that can be read: it has no PDF header")
	}
	pool, err := awaitPDFium(ctx)
	if err != nil {
		return "", nil, fmt.Errorf("the PDF reader did not start: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("reading it took more than %v", timeout))
	defer cancel()
	r := reader{pool: pool, data: data, limit: limit}
	for done := false; !done && err == nil; {
		done, err = r.readOn(ctx)
	}
	switch empty := strings.TrimSpace(r.text.String()) == ""; {
	case ctx.Err() != nil:
		return "", nil, context.Cause(ctx)
	case err != nil:
		return "", nil, err
	case empty && len(r.lost) > 0:
		return "", nil, errors.New("its pages are damaged or too large")
	case empty:
		return "", nil, errors.New("the PDF has no text; if it is a scan, run OCR on it first")
	}
	return r.text.String(), r.lost, nil
}

type reader struct {
	pool  pdfium.Pool
	data  []byte
	limit int
	text  strings.Builder
	next  int // the index of the page to read
	lost  []int
}

// readOn reads pages in a new instance of PDFium, until they end or it runs out of memory.
func (r *reader) readOn(ctx context.Context) (done bool, err error) {
	instance, err := r.pool.GetInstanceWithContext(ctx)
	if err != nil {
		return false, err
	}
	// Kill interrupts a call, and frees an instance in any state.
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	context.AfterFunc(ctx, func() { _ = instance.Kill() })

	document, pages, err := open(instance, r.data)
	if err != nil {
		return false, err
	}
	for first := r.next; r.next < pages && r.text.Len() <= r.limit; {
		text, err := pageText(instance, document, r.next)
		crashed := err != nil && !errors.Is(err, pdferrors.ErrPage)
		switch {
		case crashed && r.next > first:
			return false, ctx.Err() // Earlier pages may have taken the memory, so this one gets a new instance.
		case err != nil:
			r.lost = append(r.lost, r.next+1)
		default:
			r.text.WriteString(mend(text))
		}
		r.text.WriteByte('\f')
		if r.next++; crashed {
			return r.next == pages, ctx.Err()
		}
	}
	return true, nil
}

func open(instance pdfium.Pdfium, data []byte) (document references.FPDF_DOCUMENT, pages int, err error) {
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &data})
	switch {
	case errors.Is(err, pdferrors.ErrPassword), errors.Is(err, pdferrors.ErrSecurity):
		return "", 0, errors.New("the PDF needs a password")
	case err != nil:
		return "", 0, errors.New("it is not a PDF that can be read: it is damaged or cut short")
	}
	count, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	switch {
	case err != nil:
		return "", 0, errors.New("it is not a PDF that can be read: its list of pages is damaged")
	case count.PageCount > maxPages:
		return "", 0, errors.New("the PDF has more than 40,000 pages; split it")
	}
	return opened.Document, count.PageCount, nil
}

// pageText takes the text in one call, which is several times faster than the library's GetPageText.
func pageText(instance pdfium.Pdfium, document references.FPDF_DOCUMENT, index int) (string, error) {
	page, err := instance.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: document, Index: index}}})
	if err != nil {
		return "", err
	}
	characters, err := instance.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: page.TextPage})
	if err != nil {
		return "", err
	}
	text, err := instance.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: page.TextPage, Count: characters.Count})
	if err != nil {
		return "", err
	}
	_, err = instance.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: page.TextPage})
	return text.Text, err
}

// PDFium gives a hyphen at a line's end as U+0002 or U+FFFE, and leaves out the line break.
var brokenWord = lazyregexp.New(`(\p{Ll})[\x02\x{fffe}](\p{Ll})`)

// mend undoes typesetting that would hide a word from a search.
func mend(text string) string {
	text = brokenWord().ReplaceAllString(text, "$1$2")
	return strings.NewReplacer("\x02", "-", "\ufffe", "-", "\r\n", "\n", "\f", "\n", "\u00ad", "").Replace(text)
}
