package trace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/checks"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

const answerTab = "Answer"

func (p *Pane) modelTabs(r *row) []dialog.Tab {
	e, conversation := r.Entry, p.conversation()
	exchange := sync.OnceValues(func() (session.Exchange, error) {
		if e.Status.Active() || conversation == nil {
			return session.Exchange{}, errors.New("the request and response show here once the call has ended")
		}
		return conversation.Exchange(e.ID)
	})
	wire := func(name string, format dialog.Format, empty string, text func(session.Exchange) string) dialog.Tab {
		return dialog.Tab{Name: name, Format: format, Empty: empty, Load: func(context.Context) (string, error) {
			x, err := exchange()
			if err != nil {
				return "", err
			}
			return text(x), nil
		}}
	}
	tabs := []dialog.Tab{
		p.modelSheet(r).tab(p),
		wire("Changes", dialog.Diff, "The request is the same as the one before.", requestChanges),
		wire("Request", dialog.JSON, "The request had no body.", func(x session.Exchange) string { return string(x.Request) }),
		wire("Response", dialog.Auto, "The endpoint sent nothing.", func(x session.Exchange) string { return string(x.Response) }),
	}
	if e.Message.Reasoning != "" {
		tabs = append(tabs, dialog.Tab{Name: reasoningTab, Text: e.Message.Reasoning})
	}
	if e.Message.Content != "" {
		tabs = append(tabs, dialog.Tab{Name: answerTab, Text: e.Message.Content})
	}
	return tabs
}

func requestChanges(x session.Exchange) string {
	if len(x.Previous) == 0 {
		return "This is the first request, so all of it is new. It is in the Request tab."
	}
	diff := checks.Diff("the request before", "this request", string(x.Previous), string(x.Request))
	if diff == "" {
		return ""
	}
	return fmt.Sprintf("The request went from %s to %s.\n\n%s", look.Bytes(len(x.Previous)), look.Bytes(len(x.Request)), diff)
}

func (p *Pane) modelSheet(r *row) *sheet {
	e, model, now := r.Entry, r.Model, p.now()
	s := &sheet{}
	s.fact("Model", model.Name)
	s.fact("Outcome", outcomeText(r, now), finishText(model.Finish), waitText(r, now))
	s.fact("Timing", append(timingFacts(r, now), speedText(r))...)
	if usage := model.Usage; usage.Input+usage.Output > 0 {
		source := ""
		if model.Estimated {
			source = "estimated, since the endpoint reported none"
		}
		s.fact("Tokens", fmt.Sprintf("%d in (%d cached), %d out (%d reasoning)", usage.Input, usage.Cached, usage.Output, usage.Reasoning), source)
	}
	s.fact("Cost", model.Usage.CostText())
	if model.Retries > 0 {
		s.fact("Attempts", strconv.Itoa(model.Retries+1), "the last one is shown")
	}
	s.fact("Started", clock(e.Started))
	if e.Kind == session.KindSummary && e.Message.Content == "" && e.Status == session.StatusDone {
		s.fact("Effect", "older turns are left out of the requests from here on")
	}

	var headers, calls []string
	if wire := model.Wire; wire != nil {
		status := "no response"
		if wire.Status != 0 {
			status = "HTTP " + strconv.Itoa(wire.Status)
		}
		s.fact("Request", wire.Method+" "+wire.URL, status)
		for _, field := range slices.Sorted(maps.Keys(wire.Header)) {
			headers = append(headers, field+": "+strings.Join(wire.Header[field], ", "))
		}
	}
	for _, call := range e.Message.ToolCalls {
		calls = append(calls, termtext.OneLine(call.Name, previewBytes)+" "+termtext.OneLine(call.Arguments, 4*previewBytes))
	}
	s.section("Error", e.Error, errorsText, "Response")
	s.section("Reasoning", e.Message.Reasoning, reasoningText, reasoningTab)
	s.section("Answer", e.Message.Content, plainText, answerTab)
	var sources []string
	for _, source := range model.Sources {
		sources = append(sources, strings.Join(present(source.Title, source.URL, source.Quote), " · "))
	}
	s.section("Sources", strings.Join(sources, "\n"), plainText, "Response")
	s.section("It asked for", strings.Join(calls, "\n"), plainText, "Response")
	s.section("Request headers", strings.Join(headers, "\n"), plainText, "")
	return s
}
