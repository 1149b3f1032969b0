package provider

import (
	"encoding/json"
	"errors"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/schema"
)

// A Tool is a function that the model may call.
type Tool struct {
	Name        string
	Description string

	// Parameters is a JSON Schema for the arguments. Give it as its author wrote it: each request rewrites the
	// parts that the provider would refuse.
	Parameters json.RawMessage
}

type chatTool struct {
	Type     string       `json:"type"`
	Function toolFunction `json:"function"`
}

type toolFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

// MarshalJSON writes t as OpenAI's chat format offers it, with its schema mended.
func (t Tool) MarshalJSON() ([]byte, error) {
	return jsontext.Marshal(chatTool{"function", toolFunction{t.Name, t.Description, schema.Mend(t.Parameters, schema.Common)}})
}

// UnmarshalJSON reads a tool in OpenAI's chat format.
func (t *Tool) UnmarshalJSON(data []byte) error {
	var in chatTool
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	if in.Function.Name == "" {
		return errors.New(`a tool must look like {"type":"function","function":{"name":…}}`)
	}
	*t = Tool(in.Function)
	return nil
}

// orderedSchema gives the SDK a tool's schema as an extra field. Its own field is
// a map, which would sort the keys, and a model fills arguments in their order.
func (t Tool) orderedSchema() map[string]any { return map[string]any{"parameters": t.Parameters} }
