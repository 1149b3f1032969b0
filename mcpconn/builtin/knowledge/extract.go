package knowledge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"

	"github.com/triptych/triptych/mcpconn/builtin/internal/pdftext"
	"github.com/triptych/triptych/provider/base/textfile"
)

const maxPDFBytes = 64 << 20

func readFile(path string) ([]byte, error) {
	limit := int64(maxDocumentBytes)
	if formatOf(path) == Pages {
		limit = maxPDFBytes
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > limit:
		return nil, fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	return os.ReadFile(path)
}

// An extracted is a file's text.
type extracted struct {
	text   string
	format Format
	loss   string // says what of the file is missing, if any is
}

func extract(ctx context.Context, name string, data []byte) (extracted, error) {
	format := formatOf(name)
	switch {
	case len(data) == 0:
		return extracted{}, errors.New("it is empty")
	case format == Pages || bytes.HasPrefix(data, []byte("%PDF-")):
		text, partial, err := pdftext.Extract(ctx, data, maxDocumentBytes)
		return extracted{text, Pages, describeLoss(partial)}, err
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return extracted{}, errors.New("it is an Office file or a zip archive; save it as PDF, HTML or text")
	case bytes.HasPrefix(data, []byte("#!")):
		format = Text
	}
	text, err := textfile.Decode(data)
	if err != nil || !utf8.ValidString(text) {
		decoder := charmap.Windows1252.NewDecoder()
		if format == HTML {
			declared, _, _ := charset.DetermineEncoding(data, "")
			decoder = declared.NewDecoder()
		}
		if text, err = decoder.String(string(data)); err != nil {
			return extracted{}, err
		}
	}
	if isBinary(text) {
		return extracted{}, errors.New("it is a binary file, not text")
	}
	return extracted{text: text, format: format}, nil
}

func describeLoss(pages []int) string {
	const named = 10
	var numbers []string
	for _, page := range pages[:min(len(pages), named)] {
		numbers = append(numbers, strconv.Itoa(page))
	}
	list := strings.Join(numbers, ", ")
	switch {
	case len(pages) == 0:
		return ""
	case len(pages) == 1:
		return "page " + list + " is damaged or too large, so some of its text may be missing"
	case len(pages) > named:
		list += fmt.Sprintf(" and %d more", len(pages)-named)
	}
	return "pages " + list + " are damaged or too large, so some of their text may be missing"
}

// isBinary allows for the stray NUL that some exports leave.
func isBinary(text string) bool {
	head, controls := text[:min(len(text), 8<<10)], 0
	for _, c := range []byte(head) {
		if c < ' ' && !strings.ContainsRune("\t\n\f\r\x1b", rune(c)) {
			controls++
		}
	}
	return controls > 1 && controls*100 > len(head)
}
