package jsontext

import (
	"unsafe"

	"github.com/tidwall/gjson"
)

// View is [gjson.ParseBytes] without its copy, for JSON that may be tens of megabytes.
// Data must not change while the result or any string from it is in use.
func View(data []byte) gjson.Result {
	return gjson.Parse(unsafe.String(unsafe.SliceData(data), len(data)))
}
