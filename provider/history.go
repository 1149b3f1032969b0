package provider

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync/atomic"
)

// A sentHistory holds the items of a client's last request. An agent sends them all again
// at every step, and the SDK passes over each text several times to encode it.
type sentHistory struct {
	items atomic.Pointer[[]sentItem]
}

type sentItem struct {
	item    json.Marshaler
	encoded string
}

// encodeHistory returns items as a JSON array. It encodes only those that the last request lacked in that place.
func encodeHistory[T json.Marshaler](history *sentHistory, items []T) (string, error) {
	var last []sentItem
	if known := history.items.Load(); known != nil {
		last = *known
	}
	sent, size := make([]sentItem, len(items)), len("[]")
	for i, item := range items {
		if i < len(last) && reflect.DeepEqual(last[i].item, item) {
			sent[i] = last[i]
		} else if data, err := item.MarshalJSON(); err == nil {
			sent[i] = sentItem{item, string(data)}
		} else {
			return "", err
		}
		size += len(sent[i].encoded) + len(",")
	}
	history.items.Store(&sent)

	var array strings.Builder
	array.Grow(size)
	array.WriteByte('[')
	for i, item := range sent {
		if i > 0 {
			array.WriteByte(',')
		}
		array.WriteString(item.encoded)
	}
	array.WriteByte(']')
	return array.String(), nil
}
