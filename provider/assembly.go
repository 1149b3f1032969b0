package provider

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/internal/errtext"
	"github.com/triptych/triptych/provider/internal/jsonobj"
	"github.com/triptych/triptych/provider/internal/think"
)

// The most that one reply holds.
const (
	maxCalls     = 1024
	maxSources   = 256
	maxRefusal   = 4 << 10
	maxSourceURL = 8 << 10
	maxText      = 64 << 20 // of answer, reasoning and arguments, each of which is copied several times on its way to the disk
)

// finishPaused says that the endpoint wants the reply back, to go on with it.
const finishPaused Finish = "paused"

// An assembly is a reply being put together, in any wire format.
type assembly struct {
	observe    func(Event)
	accepted   func() // if set, it is called before the reply's first part
	recognised bool   // at least one event was of the expected format
	finish     Finish
	usage      Usage
	spent      Usage // by the reply's earlier requests, if it was paused
	speed      Speed
	sources    []Source
	refusal    string

	tags      think.Splitter
	text      strings.Builder
	reasoning strings.Builder
	calls     []*callDraft
}

type callDraft struct {
	id, name  string
	arguments strings.Builder
	extra     string // Gemini's extra_content, as JSON

	reportedName  string
	reportedBytes int
}

// addContent takes answer text, which may open with reasoning in tags.
func (a *assembly) addContent(content string) {
	a.add(a.tags.Write(content))
}

func (a *assembly) addReasoning(reasoning string) { a.add(reasoning, "") }

// accept notes that the endpoint has taken the request, which a status of 200 alone does not show.
func (a *assembly) accept() {
	if accepted := a.accepted; accepted != nil {
		a.accepted = nil
		accepted()
	}
}

// addRefusal takes a model's refusal, which is its answer too.
func (a *assembly) addRefusal(text string) {
	if text != "" && len(a.refusal) < maxRefusal {
		a.refusal += text
	}
	a.add("", text)
}

// cite adds a source, from any provider's form of a citation.
func (a *assembly) cite(citation gjson.Result) {
	if inner := citation.Get("url_citation"); inner.IsObject() {
		citation = inner
	}
	first := func(names ...string) (text string) {
		for _, name := range names {
			text = cmp.Or(text, citation.Get(name).Str)
		}
		return text
	}
	source := Source{
		Title: errtext.OneLine(first("title", "document_title", "filename", "file_id")),
		URL:   strings.Map(dropControl, cmp.Or(citation.Str, first("url", "source"))),
		Quote: errtext.OneLine(first("cited_text", "snippet")),
	}
	if index := citation.Get("document_index"); source.Title == "" && index.Exists() {
		source.Title = "document " + strconv.FormatInt(index.Int()+1, 10)
	}
	at := slices.IndexFunc(a.sources, func(s Source) bool { return s.URL == source.URL && (s.URL != "" || s.Title == source.Title) })
	switch {
	case at >= 0:
		a.sources[at].Title, a.sources[at].Quote = cmp.Or(a.sources[at].Title, source.Title), cmp.Or(a.sources[at].Quote, source.Quote)
	case source.Title+source.URL != "" && len(a.sources) < maxSources && len(source.URL) <= maxSourceURL:
		a.sources = append(a.sources, source)
	}
}

func dropControl(r rune) rune {
	if unicode.IsControl(r) {
		return -1
	}
	return r
}

// remoteCall reports a tool that the endpoint runs itself.
func (a *assembly) remoteCall(call RemoteCall) {
	a.accept()
	call.ByProvider = true
	a.observe(call)
}

func (a *assembly) add(reasoning, text string) {
	if reasoning != "" || text != "" {
		a.accept()
	}
	if reasoning != "" {
		a.reasoning.WriteString(reasoning)
		a.observe(ReasoningDelta{reasoning})
	}
	if text != "" {
		a.text.WriteString(text)
		a.observe(TextDelta{text})
	}
}

func (a *assembly) openCall() (*callDraft, error) {
	if len(a.calls) >= maxCalls {
		return nil, &Error{Kind: ErrCut, Message: "the reply has more than 1024 tool calls"}
	}
	a.calls = append(a.calls, &callDraft{})
	return a.calls[len(a.calls)-1], nil
}

// reportCalls tells the observer what the last event added to the calls.
func (a *assembly) reportCalls() {
	for i, call := range a.calls {
		arguments := call.arguments.String()
		if arguments == "{}" { // Some endpoints send this first, and the real arguments after it.
			arguments = ""
		}
		if more := arguments[min(call.reportedBytes, len(arguments)):]; more != "" || call.name != call.reportedName {
			call.reportedName, call.reportedBytes = call.name, call.reportedBytes+len(more)
			a.observe(CallDelta{Index: i, Name: call.name, Arguments: more})
		}
	}
}

func (a *assembly) size() int {
	size := a.text.Len() + a.reasoning.Len()
	for _, call := range a.calls {
		size += call.arguments.Len()
	}
	return size
}

// partial returns the text so far.
func (a *assembly) partial() Reply {
	a.add(a.tags.Flush())
	message := Message{Role: RoleAssistant, Content: a.text.String(), Reasoning: a.reasoning.String()}
	if message.Reasoning == "" {
		message.Reasoning, message.Content = think.SplitUnopened(message.Content)
	}
	return Reply{Message: message, Usage: a.spent.Add(a.usage), Sources: a.sources, Speed: a.speed}
}

// complete returns the whole reply. Its calls get ids that history does not
// use, and their tools' own names.
func (a *assembly) complete(history []Message, ownCall func(ToolCall) ToolCall) Reply {
	reply := a.partial()
	if reply.Refusal = a.refusal; a.refusal != "" {
		a.finish = FinishFiltered
	}
	if reply.Finish = a.finish; a.finish == FinishLength || a.finish == FinishFiltered {
		return reply // a call may have been cut short
	}
	reply.Finish = FinishStop
	if len(a.calls) == 0 {
		return reply
	}
	used := map[string]bool{"": true}
	for _, m := range history {
		for _, call := range m.ToolCalls {
			used[call.ID] = true
		}
	}
	for _, call := range a.calls {
		arguments := call.arguments.String()
		if call.name == "" && arguments == "" {
			continue
		}
		if blank := strings.TrimSpace(arguments); blank == "" || blank == "null" {
			arguments = "{}"
		}
		for used[call.id] {
			call.id = rand.Text()[:9] // the one form that every provider takes
		}
		used[call.id] = true
		reply.Finish = FinishToolCalls
		reply.Message.ToolCalls = append(reply.Message.ToolCalls, ownCall(ToolCall{call.id, call.name, arguments}))
	}
	return reply
}

// parseEvent checks what all formats share: that an event is whole, and no error.
func parseEvent(name, data string) (gjson.Result, error) {
	event := gjson.Parse(data)
	switch valid := gjson.Valid(data); {
	case name == "error" && !valid:
		return event, streamError(gjson.Parse(jsonobj.Quote(data)))
	case name == "error", event.IsArray() && event.Get("0.error").Exists():
		return event, streamError(event)
	case valid:
		return event, nil
	case event.IsObject():
		// Skipping it could drop part of an answer or of a call's arguments unnoticed.
		return event, &Error{Kind: ErrCut, Message: "the stream broke off inside an event", retryable: true}
	default:
		return gjson.Result{}, nil // a keep-alive such as "ping"
	}
}

func count(object gjson.Result, path string) int { return int(max(object.Get(path).Int(), 0)) }
