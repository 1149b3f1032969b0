// Package match compares arguments and results with what a check or a case expects. It is no API.
package match

import (
	"encoding/json"
	"math/big"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
)

// Same ignores a last line break, which YAML's blocks add, and how JSON is spelt.
func Same(a, b string) bool {
	if strings.TrimSuffix(a, "\n") == strings.TrimSuffix(b, "\n") {
		return true
	}
	return json.Valid([]byte(a)) && json.Valid([]byte(b)) && compare(gjson.Parse(a), gjson.Parse(b), false)
}

// Arguments reports whether got has each argument of want. Those that want does not name are free, at any depth.
func Arguments(want, got string) bool {
	return want == "" || want == "{}" || json.Valid([]byte(got)) && compare(gjson.Parse(want), gjson.Parse(got), true)
}

// IsError reports whether a frame is a JSON-RPC error in answer to a call.
// That is the server's word on the call, which a time-out or a crash is not.
func IsError(frame mcpconn.Frame) bool {
	return frame.Kind == mcpconn.FrameReceived && frame.Method == "tools/call" && gjson.Get(frame.Data, "error").Exists()
}

// compare lets b's objects have further keys if partial is set.
func compare(a, b gjson.Result, partial bool) bool {
	switch {
	case a.IsObject() && b.IsObject():
		want, got := a.Map(), b.Map()
		for key, value := range want {
			if other, found := got[key]; !found || !compare(value, other, partial) {
				return false
			}
		}
		return partial || len(want) == len(got)
	case a.IsArray() && b.IsArray():
		return slices.EqualFunc(a.Array(), b.Array(), func(a, b gjson.Result) bool { return compare(a, b, partial) })
	case a.Type == gjson.Number && b.Type == gjson.Number:
		// 1.0 is 1, and two IDs of twenty digits are told apart.
		const precision = 512
		x, _, errX := big.ParseFloat(strings.TrimSpace(a.Raw), 10, precision, big.ToNearestEven)
		y, _, errY := big.ParseFloat(strings.TrimSpace(b.Raw), 10, precision, big.ToNearestEven)
		return errX == nil && errY == nil && x.Cmp(y) == 0
	}
	return a.Type == b.Type && a.Type != gjson.JSON && a.Str == b.Str
}
