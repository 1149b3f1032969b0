package cli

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

// logModel makes model write its traffic to the debug log, if --debug-llm is on.
func (a *app) logModel(model provider.Provider) provider.Provider {
	if !a.cfg.DebugLLM {
		return model
	}
	return &loggedModel{model, a.debugLog()}
}

type loggedModel struct {
	provider.Provider
	log io.Writer
}

func (m *loggedModel) Chat(ctx context.Context, req provider.Request, observe func(provider.Event)) (provider.Reply, error) {
	traffic := trafficLog{log: m.log}
	defer traffic.flush()
	return m.Provider.Chat(ctx, req, func(event provider.Event) {
		traffic.observe(event)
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

// A trafficLog writes one call's exchanges in whole lines, so that parallel calls don't garble them.
type trafficLog struct {
	log      io.Writer
	answered bool
	pending  []byte
}

func (t *trafficLog) observe(event provider.Event) {
	switch event := event.(type) {
	case provider.Sent:
		t.flush()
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
		for line := range bytes.Lines(event.Data) {
			if t.pending = append(t.pending, line...); line[len(line)-1] == '\n' {
				t.flush()
			}
		}
	}
}

func (t *trafficLog) flush() {
	if line := bytes.TrimSpace(t.pending); len(line) > 0 {
		fmt.Fprintf(t.log, "[llm] < %s\n", line)
	}
	t.pending = t.pending[:0]
}
