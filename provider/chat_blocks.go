package provider

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/internal/jsonobj"
)

// fragments joins the streamed pieces of reasoning blocks into whole blocks.
type fragments []*block

// A block is a JSON object with one member whose text arrives in pieces.
type block struct {
	members   jsonobj.Object
	textField string
	text      strings.Builder
}

func (b *block) String() string {
	if b.textField != "" {
		b.members.SetString(b.textField, b.text.String())
	}
	return b.members.String()
}

// add takes a list of pieces and returns the readable text in them.
func (f *fragments) add(pieces gjson.Result) (text string) {
	for _, piece := range pieces.Array() {
		if !piece.IsObject() {
			continue
		}
		into := f.continuedBy(piece)
		if into == nil {
			into = &block{}
			*f = append(*f, into)
		}
		for _, member := range jsonobj.Parse(piece.Raw) {
			switch value := gjson.Parse(member.Raw); {
			case value.Type == gjson.String && (member.Name == "text" || member.Name == "summary" || member.Name == "thinking"):
				into.textField = member.Name
				into.text.WriteString(value.Str)
				into.members.SetRaw(member.Name, `""`)
				text += value.Str
			case value.String() != "" || !into.members.Has(member.Name):
				into.members.SetRaw(member.Name, member.Raw)
			}
		}
	}
	return text
}

// continuedBy returns the block of the same type and index as piece. Encrypted
// blocks come whole, and without an index a signature closes a block.
func (f fragments) continuedBy(piece gjson.Result) *block {
	kind, index := piece.Get("type").Str, piece.Get("index")
	for _, b := range slices.Backward(f[max(len(f)-8, 0):]) {
		same := b.members.Get("type").Str == kind && b.members.Get("index").Raw == index.Raw
		closed := b.members.Get("data").Str != "" || !index.Exists() && b.members.Get("signature").Str != ""
		if same && !closed {
			return b
		}
		if same || !index.Exists() {
			break
		}
	}
	return nil
}

func (f fragments) json() json.RawMessage {
	if len(f) == 0 {
		return nil
	}
	blocks := make([]string, len(f))
	for i, b := range f {
		blocks[i] = b.String()
	}
	return json.RawMessage("[" + strings.Join(blocks, ",") + "]")
}
