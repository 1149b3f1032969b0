package mcpconn_test

import (
	"testing"

	"github.com/triptych/triptych/mcpconn"
)

func TestAParsedResultOutlivesTheCallersBuffer(t *testing.T) {
	buffer := []byte(`{"content":[{"type":"text","text":"kept"}]}`)
	result, err := mcpconn.ParseResult(buffer)
	if clear(buffer); err != nil || result.Text() != "kept" {
		t.Errorf("got %+v, %v", result, err)
	}
}
