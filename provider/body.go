package provider

import (
	"fmt"
	"maps"
	"slices"

	"github.com/openai/openai-go/v3/packages/param"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/internal/jsonobj"
)

// finishBody adds to an encoded request the fields that its type lacks, and the
// user's own. The tools and the history go last, so that each request begins
// with the one before it.
func (p *plan) finishBody(encoded []byte, err error, extra jsonobj.Object, req Request, historyField string) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	body := append(jsonobj.Parse(string(encoded)), extra...)
	body.SetRaw("stream", "true")
	for _, name := range slices.Sorted(maps.Keys(req.Params)) {
		switch value, err := jsontext.Marshal(req.Params[name]); {
		case err != nil:
			return nil, fmt.Errorf("the parameter %s is not JSON: %w", name, err)
		case string(value) == "null" && body.Has(name):
			body.Delete(name)
		case len(req.Tools) == 0 && (name == "tool_choice" || name == "parallel_tool_calls"):
			// Endpoints refuse these without tools, as in a request for a summary.
		default:
			body.SetRaw(name, string(value))
		}
	}
	if !body.Get("stream").Bool() {
		body.Delete("stream_options")
	}
	place := map[string]int{"model": -2, "stream": -1, "tools": 1, historyField: 2}
	slices.SortStableFunc(body, func(a, b jsonobj.Member) int { return place[a.Name] - place[b.Name] })
	for _, member := range body {
		p.sentFields = append(p.sentFields, member.Name)
	}
	encoded = body.Bytes()
	p.size = len(encoded)
	return encoded, nil
}

// unlessEmpty returns text as an optional field of the SDK's, left out if it is empty.
func unlessEmpty(text string) (field param.Opt[string]) {
	if text != "" {
		field = param.NewOpt(text)
	}
	return field
}
