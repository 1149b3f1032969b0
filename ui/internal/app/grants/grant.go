// Package grants remembers which calls the user has allowed in advance. It is no API.
package grants

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider/base/jsontext"
)

// A Grant lets a tool's calls run unasked, or those of the shell that begin alike.
type Grant struct {
	Server string `json:"server"`
	// Tool is empty in a grant for commands, so that a release which knows of none never takes it for all of them.
	Tool string `json:"tool"`
	// Fingerprint changes with the server's command or URL, and the grant lapses with it.
	Fingerprint string `json:"fingerprint"`
	// Definition is the tool as the user allowed it. A grant of the first release takes it on at its next use.
	Definition json.RawMessage `json:"definition,omitempty"`

	// Prefix is how the commands begin, and Folder is where they may run.
	Prefix string `json:"prefix,omitempty"`
	Folder string `json:"folder,omitempty"`

	// OneChat marks a grant that is not stored.
	OneChat bool `json:"-"`
}

func grantFor(tool mcpconn.Tool) Grant {
	return Grant{Server: tool.Server, Tool: tool.Name, Fingerprint: tool.Fingerprint, Definition: definition(tool)}
}

// String names what the grant is for.
func (g Grant) String() string {
	if g.Prefix != "" {
		return fmt.Sprintf("commands that begin with `%s`", g.Prefix)
	}
	return g.Server + "/" + g.Tool
}

// same reports whether two grants are for the same calls, whatever the tool's definition.
func (g Grant) same(other Grant) bool {
	return g.Server == other.Server && g.Tool == other.Tool && g.Fingerprint == other.Fingerprint && g.Prefix == other.Prefix && g.Folder == other.Folder
}

// Lapsed reports whether the grant is for the tool's name, but no longer holds for it.
func (g Grant) Lapsed(tool mcpconn.Tool) bool {
	return g.Server == tool.Server && g.Tool == tool.Name && (g.Fingerprint != tool.Fingerprint ||
		g.Definition != nil && !bytes.Equal(canonical(g.Definition), definition(tool)))
}

// definition is what a user judges a tool by. A built-in tool has none, since only an upgrade or a flag changes it.
func definition(tool mcpconn.Tool) json.RawMessage {
	if tool.Builtin {
		return nil
	}
	return canonical([]byte(gjson.GetBytes(tool.Raw, "{description,inputSchema,outputSchema,annotations}").Raw))
}

// canonical sorts keys and drops spaces, since some servers write a definition differently at each start.
func canonical(text []byte) json.RawMessage {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return nil
	}
	sorted, _ := jsontext.Marshal(value) // What was decoded can be encoded.
	return sorted
}

func isReadOnly(tool mcpconn.Tool) bool {
	return gjson.GetBytes(tool.Raw, "annotations.readOnlyHint").Type == gjson.True
}

// declared is the manifest's word on a built-in tool, and the zero value for any other.
func declared(tool mcpconn.Tool) manifest.Tool {
	if found, ok := manifest.Find(tool.Name); ok && tool.Builtin {
		return found
	}
	return manifest.Tool{}
}
