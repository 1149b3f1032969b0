package proc

import (
	"slices"
	"testing"
)

func TestWordsSurviveBeingJoinedAndSplit(t *testing.T) {
	words := []string{`C:\Users\Zoë O'Neil\plant.exe`, `\\host\share\`, `{"a": "b\"c"}`, "", "$x", "a\nb", "-v"}
	for _, windows := range []bool{false, true} {
		line := join(words, windows)
		if got, err := split(line, windows); err != nil || !slices.Equal(got, words) {
			t.Errorf("%s gave %q, %v", line, got, err)
		}
	}
}

func TestAWindowsPathKeepsItsBackslashesInAnyQuotes(t *testing.T) {
	got, err := split(`C:\bin\vim.exe "C:\my files\" 'C:\new\dir'`, true)
	if want := []string{`C:\bin\vim.exe`, `C:\my files\`, `C:\new\dir`}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}
