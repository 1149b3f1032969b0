// Package traffic writes what a model is sent and answers to a log. It is no API.
package traffic

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider"
)

// Logged returns model, with its traffic written to log.
func Logged(model provider.Provider, log io.Writer) provider.Provider {
	return &loggedModel{model, log}
}

// Unwrap returns the model behind the log, if there is one.
func Unwrap(model provider.Provider) provider.Provider {
	if logged, ok := model.(*loggedModel); ok {
		return logged.Provider
	}
	return model
}

type loggedModel struct {
	provider.Provider
	log io.Writer
}

func (m *loggedModel) Chat(ctx context.Context, req provider.Request, observe func(provider.Event)) (provider.Reply, error) {
	call := callLog{log: m.log}
	return m.Provider.Chat(ctx, req, func(event provider.Event) {
		call.observe(event)
		if observe != nil {
			observe(event)
		}
	})
}

func (m *loggedModel) Describe(ctx context.Context) (provider.ModelInfo, error) {
	if describer, ok := m.Provider.(provider.Describer); ok {
		return describer.Describe(ctx)
	}
	return provider.ModelInfo{ID: m.Name()}, nil
}

// Close passes on the end of a model that owns a server.
func (m *loggedModel) Close() error {
	if closer, ok := m.Provider.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// A callLog writes one call's exchanges in whole lines, so that parallel calls don't garble them.
type callLog struct {
	log      io.Writer
	answered bool
}

func (t *callLog) observe(event provider.Event) {
	switch event := event.(type) {
	case provider.Sent:
		t.answered = false
		var text strings.Builder
		fmt.Fprintf(&text, "[llm] > %s %s\n", event.Method, event.URL)
		for _, name := range slices.Sorted(maps.Keys(event.Header)) {
			fmt.Fprintf(&text, "[llm] > %s: %s\n", name, strings.Join(event.Header[name], ", "))
		}
		fmt.Fprintf(t.log, "%s[llm] > %s\n", &text, event.Body)
	case provider.Received:
		if !t.answered {
			t.answered = true
			fmt.Fprintf(t.log, "[llm] < HTTP %d\n", event.Status)
		}
		for line := range bytes.Lines(event.Data) { // Our providers hand on whole lines.
			if line = bytes.TrimSpace(line); len(line) > 0 {
				fmt.Fprintf(t.log, "[llm] < %s\n", line)
			}
		}
	}
}
