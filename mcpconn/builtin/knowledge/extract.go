package knowledge

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/triptych/triptych/mcpconn/builtin/internal/pdf"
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

// digestOf tells when a file must be read again. Its ending marks the files whose
// text has improved since the first release, so that a base made then takes it.
func digestOf(name string, data []byte) string {
	sum := sha256.Sum256(data)
	if isPDF(name, data) || !utf8.Valid(data) {
		return hex.EncodeToString(sum[:16]) + "-2"
	}
	return hex.EncodeToString(sum[:16])
}

func isPDF(name string, data []byte) bool {
	return formatOf(name) == Pages || bytes.HasPrefix(data, []byte("%PDF-"))
}

func extract(ctx context.Context, name string, data []byte) (extracted, error) {
	format := formatOf(name)
	switch {
	case len(data) == 0:
		return extracted{}, errors.New("it is empty")
	case isPDF(name, data):
		text, lost, err := pdf.Extract(ctx, data, maxDocumentBytes)
		return extracted{text, Pages, describeLoss(lost)}, err
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return extracted{}, errors.New("it is an Office file or a zip archive; save it as PDF, HTML or text")
	case bytes.HasPrefix(data, []byte("#!")):
		format = Text
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return extracted{}, err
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
		return "page " + list + " is damaged or too large, so its text is missing"
	case len(pages) > named:
		list += fmt.Sprintf(" and %d more", len(pages)-named)
	}
	return "pages " + list + " are damaged or too large, so their text is missing"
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
