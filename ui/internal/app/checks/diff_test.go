package checks

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/triptych/triptych/ui/internal/app/textdiff"
)

func objects(word string, count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, "{\n\"role\": \"user\",\n\"%s\": %d\n},\n", word, n)
	}
	return text.String()
}

func TestDiffLeavesOutWhatLiesBetweenLargeChanges(t *testing.T) {
	history := objects("history", 500)
	diff := Diff("a", "b", objects("tool", 100)+history, objects("other", 150)+history+objects("new", 100))
	if n := strings.Count(diff, "history"); n > 4 || !strings.Contains(diff, `+"new": 99`) || !strings.Contains(diff, `-"tool": 99`) {
		t.Errorf("the diff has %d lines of the history", n)
	}
}

func TestADiffSaysWhereItStops(t *testing.T) {
	var before, after strings.Builder
	for n := range maxEdits + 1 {
		fmt.Fprintf(&before, "id %d\n,\nold\n", n)
		fmt.Fprintf(&after, "id %d\n,\nnew\n", n)
	}
	diff := Diff("a", "b", before.String(), after.String())
	if strings.Count(diff, "\n-old\n+new\n") != maxEdits || !strings.HasSuffix(diff, "there are more.\n") {
		t.Errorf("the diff ends in %s", diff[len(diff)-200:])
	}
}

func TestLineEditsTurnOneTextIntoTheOther(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	text := func() (lines string) {
		for range dice.IntN(20) {
			lines += fmt.Sprintln(dice.IntN(15))
		}
		return lines
	}
	for range 2000 {
		before, after := text(), text()
		edits := textdiff.Edits(before, after)
		if got, err := udiff.Apply(before, edits); err != nil || got != after {
			t.Fatalf("%q became %q, not %q: %v", before, got, after, err)
		}
	}
}
