package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/triptych/triptych/provider/base/jsontext"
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
	id, method     string
	hasID          bool
	quotedID       bool
	isAnswer       bool
	failure        gjson.Result
	params, result []byte
}

func (e envelope) isRequest() bool { return e.hasID && e.method != "" }

// err returns the error that an answer holds.
func (e envelope) err() error {
	code, said := e.failure.Get("code"), e.failure.Get("message")
	if code.Type != gjson.Number {
		return fmt.Errorf("%s (an error with no code)", excerpt(cmp.Or(said.Str, e.failure.String()), 2000))
	}
	return &RPCError{Code: int(code.Int()), Message: strings.Clone(excerpt(said.String(), 8000)), Data: json.RawMessage(e.failure.Get("data").Raw)}
}

// parseEnvelope reads the envelope of valid JSON in one pass.
func parseEnvelope(message []byte) envelope {
	var e envelope
	for key, value := range jsontext.View(message).ForEach {
		switch key.Str {
		case "id":
			e.id, e.hasID = strings.Clone(value.String()), value.Type != gjson.Null
			e.quotedID = value.Type == gjson.String
		case "method":
			e.method = strings.Clone(value.Str)
		case "params":
			e.params = message[value.Index : value.Index+len(value.Raw)]
		case "result":
			e.isAnswer, e.result = true, message[value.Index:value.Index+len(value.Raw)]
		case "error":
			e.isAnswer, e.failure = true, value
		}
	}
	// A log line in JSON may well have an "error" or a "method" too.
	if !e.hasID && !bytes.Contains(message, []byte(`"jsonrpc"`)) {
		return envelope{}
	}
	return e
}

func (l *Link) sent(message []byte) envelope {
	e := parseEnvelope(message)
	if waiting, ok := l.senders.Load(e.id); ok && e.isRequest() {
		waiting.(*sender).sent.Store(true)
	} else if !e.isRequest() && !l.streams {
		l.sentUnanswerable()
	}
	l.peer.Observe(Event{Kind: Sent, Method: e.method, ID: e.id, Data: bytes.TrimSpace(message)})
	return e
}

// receive shows what arrived, acts on notifications, and passes each request and
// answer in it on to the transport. A batch is taken apart. Owner is the id of the
// request on whose own HTTP exchange it came, if it did.
func (l *Link) receive(data []byte, owner string, pass func(message []byte)) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	switch {
	case len(data) == 0:
	case !isJSON(data):
		l.receiveJunk(data, pass)
	case bytes.HasPrefix(data, []byte("[")) && gjson.GetBytes(data, "0.jsonrpc").Exists():
		for _, message := range gjson.ParseBytes(data).ForEach {
			l.receiveOne([]byte(message.Raw), owner, pass)
		}
	default:
		l.receiveOne(data, owner, pass)
	}
}

// receiveJunk rescues a message that follows a print without a line break.
func (l *Link) receiveJunk(data []byte, pass func([]byte)) {
	at := bytes.Index(data, []byte(`{"`))
	if at > 0 && bytes.Contains(data[at:], []byte(`"jsonrpc"`)) && isJSON(data[at:]) {
		l.peer.Observe(Event{Kind: Junk, Data: data[:at]})
		l.receiveOne(data[at:], "", pass)
		return
	}
	l.peer.Observe(Event{Kind: Junk, Data: data})
	// Python writes NaN, for one. Its caller would otherwise wait out the time limit.
	if head := data[:min(len(data), 200)]; at == 0 && gjson.GetBytes(head, "jsonrpc").Exists() && !gjson.GetBytes(head, "method").Exists() {
		if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
			l.failRequest(gjson.GetBytes(head, "id").String(), fmt.Errorf("the answer is not valid JSON: %w", err))
		}
	}
}

// isJSON leaves what may be nested deeply to the parser that has a limit for it.
func isJSON(data []byte) bool {
	const maxDepth = 10_000
	if len(data) > maxDepth && bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxDepth {
		return json.Valid(data)
	}
	return gjson.ValidBytes(data)
}

// failRequest fails the request with this id, if it still waits.
func (l *Link) failRequest(id string, err error) {
	if waiting, ok := l.senders.Load(id); ok {
		waiting.(*sender).fail(&exchangeError{err})
	}
}

// receiveAnswer mends, or fails at once, the answers that the transport would drop in silence.
func (l *Link) receiveAnswer(e envelope, message []byte, owner string, pass func([]byte)) {
	if e.hasID {
		l.receivedAnswerTo(e.id)
	}
	// The transport would copy a large result several times, so it gets an empty one, and the sender the real.
	// No source of messages reuses a buffer of this size.
	const large = 1 << 20
	if waiting, ok := l.senders.Load(e.id); ok && len(e.result) > large && e.failure.Type == gjson.Null {
		waiting.(*sender).result.Store(&e.result)
		pass(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":{}}`, e.id))
		return
	}
	switch failed := e.failure.Type != gjson.Null; {
	case failed && (e.hasID || owner != ""): // the transport would also round the numbers in its data
		l.failRequest(cmp.Or(e.id, owner), e.err())
	case failed && !l.streams:
		l.receiveOrphan(e.err())
	case e.quotedID && e.id != "" && e.id[0] != '0' && strings.Trim(e.id, "0123456789") == "":
		if mended, err := sjson.SetRawBytes(message, "id", []byte(e.id)); err == nil {
			pass(mended)
		}
	default:
		pass(message)
	}
}

func (l *Link) receiveOne(message []byte, owner string, pass func([]byte)) {
	e := parseEnvelope(message)
	if e.method == "" && !e.isAnswer {
		l.peer.Observe(Event{Kind: Junk, Data: message})
		if e.hasID && gjson.GetBytes(message, "jsonrpc").Exists() {
			l.failRequest(e.id, errors.New("the answer has no result and no error"))
		}
		return
	}
	l.received.Add(1)
	l.peer.Observe(Event{Kind: Received, Method: e.method, ID: e.id, Data: message})
	switch {
	case e.isAnswer:
		l.receiveAnswer(e, message, owner, pass)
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
