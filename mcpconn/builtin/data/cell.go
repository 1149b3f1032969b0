package data

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/triptych/triptych/provider/base/jsontext"
)

// A cell scans an SQL value as JSON.
type cell []byte

func (c *cell) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		*c = cell("null")
	case int64:
		*c = strconv.AppendInt(nil, v, 10)
	case float64:
		*c = jsonNumber(v)
	case []byte:
		*c = jsontext.Quote(fmt.Sprintf("x'%x'", v))
	default:
		*c = jsontext.Quote(fmt.Sprint(v))
	}
	return nil
}

func pointersTo(cells []cell) []any {
	pointers := make([]any, len(cells))
	for i := range cells {
		pointers[i] = &cells[i]
	}
	return pointers
}

func jsonNumber(v float64) []byte {
	if math.IsInf(v, 0) || math.IsNaN(v) {
		return jsontext.Quote(fmt.Sprint(v))
	}
	text, _ := json.Marshal(v) // It is finite.
	return text
}
