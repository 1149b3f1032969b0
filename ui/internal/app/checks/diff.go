package checks

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/tidwall/gjson"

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

// same ignores a last line break, which YAML's blocks add, and how JSON is spelt.
func same(a, b string) bool {
	if strings.TrimSuffix(a, "\n") == strings.TrimSuffix(b, "\n") {
		return true
	}
	return json.Valid([]byte(a)) && json.Valid([]byte(b)) && sameJSON(gjson.Parse(a), gjson.Parse(b))
}

func sameJSON(a, b gjson.Result) bool {
	switch {
	case a.IsObject() && b.IsObject():
		return maps.EqualFunc(a.Map(), b.Map(), sameJSON)
	case a.IsArray() && b.IsArray():
		return slices.EqualFunc(a.Array(), b.Array(), sameJSON)
	case a.Type == gjson.Number && b.Type == gjson.Number:
		// 1.0 is 1, and two IDs of twenty digits are told apart.
		const precision = 512
		x, _, errX := big.ParseFloat(strings.TrimSpace(a.Raw), 10, precision, big.ToNearestEven)
		y, _, errY := big.ParseFloat(strings.TrimSpace(b.Raw), 10, precision, big.ToNearestEven)
		return errX == nil && errY == nil && x.Cmp(y) == 0
	}
	return a.Type == b.Type && a.Type != gjson.JSON && a.Str == b.Str
}
