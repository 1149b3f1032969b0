package wire

import (
	"bytes"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

// Kind says what an Event is.
type Kind string

// The kinds of Event.
const (
	Sent     Kind = "sent"
	Received Kind = "received"
	Junk     Kind = "junk"
	Stderr   Kind = "stderr"
	HTTP     Kind = "http"
)

// Event is something that crossed the link. Data is valid only during Observe.
type Event struct {
	Kind   Kind
	Method string // for an answer, empty
	ID     string
	Status int
	Data   []byte
}

// envelope is the outside of a JSON-RPC message.
type envelope struct {
	id, method string
	hasID      bool
	isAnswer   bool
	params     []byte
}

// peek reads the envelope of valid JSON in one pass.
func peek(message []byte) envelope {
	var e envelope
	for key, value := range gjson.ParseBytes(message).ForEach {
		switch key.Str {
		case "id":
			e.id, e.hasID = strings.Clone(value.String()), value.Type != gjson.Null
		case "method":
			e.method = strings.Clone(value.Str)
		case "params":
			e.params = message[value.Index : value.Index+len(value.Raw)]
		case "result", "error":
			e.isAnswer = true
		}
	}
	// A log line in JSON may well have an "error" or a "method" too.
	if !e.hasID && !bytes.Contains(message, []byte(`"jsonrpc"`)) {
		return envelope{}
	}
	return e
}

func (l *Link) sent(message []byte) envelope {
	e := peek(message)
	l.peer.Observe(Event{Kind: Sent, Method: e.method, ID: e.id, Data: bytes.TrimSpace(message)})
	return e
}

// receive shows what arrived, acts on notifications, and passes each request and
// answer in it on to the transport. A batch is taken apart.
func (l *Link) receive(data []byte, pass func(message []byte)) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	switch {
	case len(data) == 0:
	case !gjson.ValidBytes(data):
		l.receiveJunk(data, pass)
	case bytes.HasPrefix(data, []byte("[")) && gjson.GetBytes(data, "0.jsonrpc").Exists():
		for _, message := range gjson.ParseBytes(data).ForEach {
			l.receiveOne([]byte(message.Raw), pass)
		}
	default:
		l.receiveOne(data, pass)
	}
}

// receiveJunk rescues a message that follows a print without a line break.
func (l *Link) receiveJunk(data []byte, pass func([]byte)) {
	at := bytes.Index(data, []byte(`{"`))
	if at > 0 && bytes.Contains(data[at:], []byte(`"jsonrpc"`)) && gjson.ValidBytes(data[at:]) {
		l.peer.Observe(Event{Kind: Junk, Data: data[:at]})
		l.receiveOne(data[at:], pass)
		return
	}
	l.peer.Observe(Event{Kind: Junk, Data: data})
}

func (l *Link) receiveOne(message []byte, pass func([]byte)) {
	e := peek(message)
	if e.method == "" && !e.isAnswer {
		l.peer.Observe(Event{Kind: Junk, Data: message})
		return
	}
	l.received.Add(1)
	l.peer.Observe(Event{Kind: Received, Method: e.method, ID: e.id, Data: message})
	switch {
	case e.isAnswer:
		pass(message)
	case e.hasID:
		l.asked.add(l.ctx, e.id, bytes.Clone(e.params))
		pass(message)
	case e.method == string(mcp.MethodNotificationCancelled):
		if asked := l.asked.get(gjson.GetBytes(e.params, "requestId").String()); asked != nil {
			asked.cancel()
		}
	default:
		l.peer.Notify(e.method, e.params)
	}
}
