package mcpconn

import (
	"encoding/json"
	"time"
)

// FrameKind says what a Frame holds.
type FrameKind string

// A Frame is one message or log line of a server.
type Frame struct {
	Seq    uint64    `json:"seq"`
	Time   time.Time `json:"time"`
	Server string    `json:"server"`
	Kind   FrameKind `json:"kind"`
	Method string    `json:"method,omitempty"`
	ID     string    `json:"id,omitempty"`
	Status int       `json:"status,omitempty"`
	Data   string    `json:"data"`
	Size   int       `json:"size"`
}

// A Tool is one tool of one server.
type Tool struct {
	Server, Name, Alias, Title, Description string
	InputSchema, OutputSchema, Raw          json.RawMessage
	Problem                                 string
	Builtin                                 bool
	Fingerprint, Location                   string
}
