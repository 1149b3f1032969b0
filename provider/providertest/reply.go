package providertest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/triptych/triptych/provider"
)

// A Reply is the script for one response. Its methods return a longer script:
//
//	Reasoning("Hm.").Pause(time.Second).Text("Hel", "lo.")
type Reply struct {
	steps  []step
	finish provider.Finish
	usage  *provider.Usage
	choose func(Request) Reply

	// A response written as it is.
	status int
	body   string
	header http.Header
}

// A Call is a tool call for the model to make. An empty ID is filled in.
type Call struct{ ID, Name, Arguments string }

// A step has one of its fields set.
type step struct {
	text, reasoning string
	call            *Call
	pause           time.Duration
	until           <-chan struct{}
	cut             bool
}

// Text is a reply that says each piece in a chunk of its own.
func Text(pieces ...string) Reply { return Reply{}.Text(pieces...) }

// Reasoning is a reply that starts by thinking.
func Reasoning(pieces ...string) Reply { return Reply{}.Reasoning(pieces...) }

// Calls is a reply that calls tools.
func Calls(calls ...Call) Reply { return Reply{}.Calls(calls...) }

// Func is a reply that depends on the request. It may block.
func Func(choose func(Request) Reply) Reply { return Reply{choose: choose} }

// Fail is an HTTP error in OpenAI's shape. It asks for a retry after a
// millisecond, so that tests of retries are quick; [Reply.Header] overrides that.
func Fail(status int, message string) Reply {
	body, _ := json.Marshal(object{"error": object{"message": message}}) // strings always encode
	return Raw(status, string(body))
}

// Raw is a response with exactly this status and body.
func Raw(status int, body string) Reply { return Reply{status: status, body: body} }

func (r Reply) with(steps ...step) Reply {
	r.steps = slices.Concat(r.steps, steps)
	return r
}

// Text adds pieces of the answer.
func (r Reply) Text(pieces ...string) Reply {
	steps := make([]step, len(pieces))
	for i, piece := range pieces {
		steps[i].text = piece
	}
	return r.with(steps...)
}

// Reasoning adds pieces of thinking.
func (r Reply) Reasoning(pieces ...string) Reply {
	steps := make([]step, len(pieces))
	for i, piece := range pieces {
		steps[i].reasoning = piece
	}
	return r.with(steps...)
}

// Calls adds tool calls.
func (r Reply) Calls(calls ...Call) Reply {
	for _, call := range calls {
		r = r.with(step{call: &call})
	}
	return r
}

// Pause adds a silence, which ends early if the client hangs up.
func (r Reply) Pause(d time.Duration) Reply { return r.with(step{pause: d}) }

// Until adds a silence that lasts until release is closed or the client hangs up.
func (r Reply) Until(release <-chan struct{}) Reply { return r.with(step{until: release}) }

// Hang adds a silence that lasts until the client hangs up.
func (r Reply) Hang() Reply { return r.Until(make(chan struct{})) }

// Cut ends the stream here, with no finish reason.
func (r Reply) Cut() Reply { return r.with(step{cut: true}) }

// Finish sets why the reply ends.
func (r Reply) Finish(finish provider.Finish) Reply {
	r.finish = finish
	return r
}

// Usage sets the tokens reported. The default is one for every four bytes.
func (r Reply) Usage(usage provider.Usage) Reply {
	r.usage = &usage
	return r
}

// Header adds a header to the response.
func (r Reply) Header(name, value string) Reply {
	if r.header = r.header.Clone(); r.header == nil {
		r.header = http.Header{}
	}
	r.header.Set(name, value)
	return r
}

func (r Reply) numbered(calls *int) Reply {
	r.steps = slices.Clone(r.steps)
	for i, s := range r.steps {
		if s.call != nil && s.call.ID == "" {
			*calls++
			r.steps[i].call = &Call{"call_" + strconv.Itoa(*calls), s.call.Name, s.call.Arguments}
		}
	}
	return r
}

// A writer speaks one wire format.
type writer interface {
	text(string)
	reasoning(string)
	call(Call)
	end(provider.Finish, provider.Usage)
}

// events writes server-sent events.
type events struct{ w io.Writer }

func (e events) send(name string, event object) {
	if name != "" {
		event["type"] = name
		fmt.Fprintf(e.w, "event: %s\n", name)
	}
	data, _ := json.Marshal(event) // scripts hold only strings and numbers
	fmt.Fprintf(e.w, "data: %s\n\n", data)
}

func (r Reply) write(w http.ResponseWriter, from *http.Request, request Request) {
	for name, values := range r.header {
		w.Header()[name] = values
	}
	if r.status != 0 {
		if r.header == nil {
			w.Header().Set("Retry-After-Ms", "1")
		}
		w.WriteHeader(r.status)
		fmt.Fprint(w, r.body)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	out, size := newWriter(request, events{w}), 0
	for _, s := range r.steps {
		switch {
		case s.cut:
			return
		case s.call != nil:
			out.call(*s.call)
			size += len(s.call.Arguments)
			if r.finish == "" {
				r.finish = provider.FinishToolCalls
			}
		case s.reasoning != "":
			out.reasoning(s.reasoning)
		case s.text != "":
			out.text(s.text)
		}
		size += len(s.text) + len(s.reasoning)
		if http.NewResponseController(w).Flush() != nil || !s.wait(from) {
			return
		}
	}
	if r.finish == "" {
		r.finish = provider.FinishStop
	}
	if r.usage == nil {
		r.usage = &provider.Usage{Input: len(request.Body) / 4, Output: (size + 3) / 4}
	}
	out.end(r.finish, *r.usage)
}

// wait sits out a silence, and reports whether the client is still there.
func (s step) wait(from *http.Request) bool {
	var elapsed <-chan time.Time
	if s.pause > 0 {
		elapsed = time.After(s.pause)
	} else if s.until == nil {
		return true
	}
	select {
	case <-elapsed:
	case <-s.until:
	case <-from.Context().Done():
		return false
	}
	return true
}
