package provider

import (
	"encoding/json"
	"strings"
	"sync/atomic"
)

// encodedResults holds the tool results of a client's last request as JSON. An agent sends
// them all again at every step, and the SDK passes over each text several times to encode it.
type encodedResults struct {
	last atomic.Pointer[map[resultKey]string]
}

type resultKey struct {
	api          API
	callID, text string
}

// encodeHistory returns one JSON array of the items that a format makes of each message.
func encodeHistory[S ~[]T, T json.Marshaler](p *plan, messages []Message, items func(Message) S) (string, error) {
	var known map[resultKey]string
	if last := p.results.last.Load(); last != nil {
		known = *last
	}
	kept, encoded := map[resultKey]string{}, make([]string, 0, len(messages))
	for _, m := range messages {
		key, isResult := resultKey{p.format.api, m.ToolCallID, m.Content}, m.Role == RoleTool && len(m.Images) == 0
		if isResult && known[key] != "" {
			kept[key], encoded = known[key], append(encoded, known[key])
			continue
		}
		for _, item := range items(m) {
			data, err := item.MarshalJSON()
			if err != nil {
				return "", err
			}
			if encoded = append(encoded, string(data)); isResult { // A result is one item.
				kept[key] = encoded[len(encoded)-1]
			}
		}
	}
	p.results.last.Store(&kept)
	return "[" + strings.Join(encoded, ",") + "]", nil
}
