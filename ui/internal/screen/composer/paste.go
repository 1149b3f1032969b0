package composer

import (
	"fmt"
	"strings"

	"github.com/triptych/triptych/ui/internal/widget/look"
)

const (
	// Text past either of these stands in the input as a chip.
	foldBytes = 8 << 10
	foldLines = 100

	maxPasteBytes = 16 << 20
)

// pastes are the long texts whose chips may be in the input.
type pastes []paste

type paste struct{ chip, text string }

func checkPaste(text string) error {
	if len(text) > maxPasteBytes {
		return fmt.Errorf("the paste is %s, over the limit of %d MiB; add it as a file with `triptych knowledge add`", look.Bytes(len(text)), maxPasteBytes>>20)
	}
	return nil
}

// fold returns text, or a chip that stands for it if it is long.
func (p *pastes) fold(text string) string {
	lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	if len(text) <= foldBytes && lines <= foldLines {
		return text
	}
	for _, known := range *p {
		if known.text == text {
			return known.chip
		}
	}
	chip := fmt.Sprintf("[pasted #%d: %s, %s]", len(*p)+1, look.Plural(lines, "line"), look.Bytes(len(text)))
	*p = append(*p, paste{chip, text})
	return chip
}

// unfold puts each chip's text in its place.
func (p *pastes) unfold(text string) string {
	if len(*p) == 0 {
		return text
	}
	var pairs []string
	for _, known := range *p {
		pairs = append(pairs, known.chip, known.text)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// chipEnding returns the length of the chip that text ends with, or 0.
func (p *pastes) chipEnding(text string) int {
	for _, known := range *p {
		if strings.HasSuffix(text, known.chip) {
			return len(known.chip)
		}
	}
	return 0
}

func (p *pastes) paint(l *look.Look, line string) string {
	for _, known := range *p {
		line = strings.ReplaceAll(line, known.chip, l.Accent.Paint(known.chip))
	}
	return line
}
