package console

import (
	"testing"

	"github.com/triptych/triptych/ui/internal/app/termtext"
)

func TestPrintableHidesNothing(t *testing.T) {
	for text, want := range map[string]string{
		`sh -c "run"`:          `sh -c "run"`,
		"sh -c \"a\nb\"":       `sh -c \"a\nb\"`,
		"safe\r\x1b[2K\u202ex": `safe\r\x1b[2K\u202ex`,
	} {
		if got := termtext.Printable(text); got != want {
			t.Errorf("%q shows as %s, want %s", text, got, want)
		}
	}
}
