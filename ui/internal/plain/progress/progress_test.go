package progress

import (
	"math"
	"strings"
	"testing"
)

func TestLineFitsItsWidth(t *testing.T) {
	for _, test := range []struct {
		fraction float64
		label    string
		width    int
		want     string
	}{
		{0.5, "half", 79, "############------------ half"},
		{0.5, "a narrow terminal", 28, "#####----- a narrow terminal"},
		{0.25, strings.Repeat("界", 40), 14, "##------ 界界"},
		{7, "a\x1b[2J\nfile", 15, "######## a file"},
		{math.NaN(), "0 of 0", 15, "-------- 0 of 0"},
	} {
		if got := (&Bar{ASCII: true}).line(test.fraction, test.label, test.width); got != test.want {
			t.Errorf("%v %q in %d cells is %q, want %q", test.fraction, test.label, test.width, got, test.want)
		}
	}
}
