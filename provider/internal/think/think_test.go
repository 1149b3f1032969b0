package think

import (
	"slices"
	"strings"
	"testing"
)

func split(text string, size int) (reasoning, answer string) {
	var s Splitter
	for piece := range slices.Chunk([]byte(text), size) {
		r, a := s.Write(string(piece))
		reasoning, answer = reasoning+r, answer+a
	}
	r, a := s.Flush()
	return reasoning + r, answer + a
}

var replies = map[string][2]string{
	"<think>\nHm</think>\n\nok":           {"Hm", "ok"},
	" \n<thinking>a</think>b</thinking>c": {"a</think>b", "c"},
	"<thought>never closed </tho":         {"never closed </tho", ""},
	"</think>\nok":                        {"", "ok"},
	"<think></think>a<think>b</think>":    {"", "a<think>b</think>"},
	"  <thin":                             {"", "  <thin"},
	"  indented":                          {"", "  indented"},
}

func TestSplitter(t *testing.T) {
	for text, want := range replies {
		for size := 1; size <= len(text); size++ {
			if reasoning, answer := split(text, size); [2]string{reasoning, answer} != want {
				t.Errorf("%q in pieces of %d gave %q and %q", text, size, reasoning, answer)
			}
		}
	}
}

// FuzzSplitter holds that the size of the pieces makes no difference, and that no text is made up or lost.
func FuzzSplitter(f *testing.F) {
	for text := range replies {
		f.Add(text, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		if len(text)-len(strings.TrimLeft(text, space)) >= 256 {
			t.Skip("so much white space is given out before a tag can come")
		}
		reasoning, answer := split(text, len(text)+1)
		if r, a := split(text, int(size)+1); r != reasoning || a != answer {
			t.Fatalf("whole: %q, %q\nin pieces: %q, %q", reasoning, answer, r, a)
		}
		untagged := !strings.Contains(text, "<") && strings.Trim(text, space) != ""
		if !strings.Contains(text, reasoning) || !strings.HasSuffix(text, answer) || untagged && answer != text {
			t.Fatalf("got %q, %q", reasoning, answer)
		}
	})
}
