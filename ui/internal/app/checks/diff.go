package checks

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/ui/internal/app/textdiff"
)

// maxEdits bounds a diff, since writing each edit takes a pass over the text before it.
const maxEdits = 2000

// Diff returns a unified diff of two texts, or "" if they are alike. JSON is
// laid out first, so that a changed value is a changed line.
func Diff(oldLabel, newLabel, before, after string) string {
	if json.Valid([]byte(before)) && json.Valid([]byte(after)) {
		before, _ = jsontext.Indent(before)
		after, _ = jsontext.Indent(after)
	}
	before, after = strings.TrimSuffix(before, "\n")+"\n", strings.TrimSuffix(after, "\n")+"\n"
	edits := textdiff.Edits(before, after)
	all := len(edits) <= maxEdits
	edits = edits[:min(len(edits), maxEdits)]
	diff, err := udiff.ToUnified(oldLabel, newLabel, before, edits, udiff.DefaultContextLines)
	if err != nil {
		return "The texts differ, but cannot be compared: " + err.Error()
	}
	if !all {
		diff += fmt.Sprintf("These are the first %d changes; there are more.\n", len(edits))
	}
	return diff
}
