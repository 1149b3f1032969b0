package attached

import (
	"slices"
	"testing"
)

func TestFilesAreFoundAgain(t *testing.T) {
	files := []File{{`a "b".txt`, "one\n\ntwo"}, {"empty", ""}}
	const written = "<attachment name=\"a \\\"b\\\".txt\">\none\n\ntwo\n</attachment>\n\n<attachment name=\"empty\">\n\n</attachment>"
	if got := files[0].String() + "\n\n" + files[1].String(); got != written {
		t.Fatalf("they are written as %q", got)
	}
	for prompt, want := range map[string]string{written: "", "Compare these.\n\n" + written: "Compare these."} {
		if typed, found := Split(prompt); typed != want || !slices.Equal(found, files) {
			t.Errorf("%q splits into %q and %q", prompt, typed, found)
		}
	}
}

func TestTextThatResemblesAFileStaysTyped(t *testing.T) {
	for _, prompt := range []string{"", "Why\n</attachment>", "What is\n\n<attachment name=\"x\">", "a\n\n<attachment name=\"x\n</attachment>"} {
		if typed, files := Split(prompt); typed != prompt || files != nil {
			t.Errorf("%q splits into %q and %q", prompt, typed, files)
		}
	}
}
