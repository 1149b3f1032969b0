package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
)

// liveAfter is how long text is held back on a terminal. Only a reply's end
// tells an answer from the words that come with tool calls, but a person
// should not wait for the end of a long one.
const liveAfter = 2 * time.Second

// A turnPrinter writes a turn's answer to stdout, and all else to stderr.
type turnPrinter struct {
	app       *app
	hub       *mcpconn.Hub
	noAnswer  bool // --json prints it instead
	mayGoLive bool
	failure   error // of writing to stdout

	reported map[string]bool // failed servers
	reply    string          // the ID of the reply that is streaming
	thinking bool            // the last line on stderr is unfinished reasoning
	held     strings.Builder
	heldFrom time.Time
	live     bool
}

func newTurnPrinter(a *app, hub *mcpconn.Hub, asJSON bool) *turnPrinter {
	return &turnPrinter{
		app: a, hub: hub, noAnswer: asJSON, reported: map[string]bool{},
		mayGoLive: !asJSON && isTerminal(os.Stdout) && isTerminal(os.Stderr),
	}
}

func (p *turnPrinter) observe(event session.Event) {
	if delta, ok := event.(session.ReasoningDelta); ok {
		if !p.app.cfg.NoReasoning && delta.EntryID == p.reply && delta.Text != "" {
			p.app.printDim(delta.Text)
			p.thinking = !strings.HasSuffix(delta.Text, "\n")
		}
		return
	}
	if p.thinking {
		p.thinking = false
		fmt.Fprintln(p.app.stderr)
	}
	switch event := event.(type) {
	case session.TextDelta:
		if p.mayGoLive && event.EntryID == p.reply {
			p.showLive(event.Text)
		}
	case session.Added:
		p.added(event.Entry)
	case session.Updated:
		p.ended(event.Entry)
	case session.Retrying:
		p.forgetText()
		p.app.notify("%v; trying again in %s", event.Err, max(time.Until(event.Until), 0).Round(100*time.Millisecond))
	case session.Waiting:
		if len(event.Servers) > 0 {
			p.app.notify("waiting for %s", strings.Join(event.Servers, ", "))
		}
	case session.Warning:
		p.app.notify("%v", event.Err)
	}
}

func (p *turnPrinter) showLive(text string) {
	if p.held.Len() == 0 && !p.live {
		p.heldFrom = time.Now()
	}
	p.held.WriteString(text)
	if p.live = time.Since(p.heldFrom) > liveAfter; p.live {
		fmt.Fprint(p.app.stdout, p.held.String())
		p.held.Reset()
	}
}

// forgetText ends what showLive began, and reports whether that showed the text.
func (p *turnPrinter) forgetText() (shown bool) {
	if shown = p.live; shown {
		fmt.Fprintln(p.app.stdout)
	}
	p.held.Reset()
	p.live = false
	return shown
}

func (p *turnPrinter) added(e session.Entry) {
	switch e.Kind {
	case session.KindReply:
		p.reply = e.ID
		p.reportFailedServers()
	case session.KindResult, session.KindRemote:
		fmt.Fprintln(p.app.stderr, "[tool]", describeCall(e.Tool))
	case session.KindNote:
		p.app.notify("%s", e.Message.Content)
	case session.KindSummary:
		p.app.notify("the context window is full, so older turns are being compacted")
	default:
	}
	p.ended(e)
}

func (p *turnPrinter) ended(e session.Entry) {
	switch {
	case e.Status.Active():
	case e.Kind == session.KindReply:
		p.printReply(e)
	case e.Tool != nil && e.Status == session.StatusFailed:
		firstLine, _, _ := strings.Cut(e.Error, "\n")
		p.app.notify("%s failed: %s", e.Tool.Name, firstLine)
	case e.Tool != nil && strings.HasPrefix(e.Tool.ApprovedBy, "deny"):
		p.app.notify("refused %s by the %s", e.Tool.Name, e.Tool.ApprovedBy)
	}
}

func (p *turnPrinter) printReply(e session.Entry) {
	text := e.Message.Content
	if p.forgetText() || strings.TrimSpace(text) == "" {
		return
	}
	if len(e.Message.ToolCalls) > 0 {
		fmt.Fprintln(p.app.stderr, "assistant >", strings.TrimSpace(text))
	} else if !p.noAnswer {
		_, p.failure = fmt.Fprintln(p.app.stdout, strings.TrimSuffix(text, "\n"))
	}
}

func (p *turnPrinter) reportFailedServers() {
	for _, server := range p.hub.Servers() {
		if server.Err != nil && !p.reported[server.Name] {
			p.reported[server.Name] = true
			p.app.notify("server %s: %v", server.Name, server.Err)
		}
	}
}

// describeCall is a call on one line.
func describeCall(call *session.ToolCall) string {
	name, arguments := call.Name, call.Arguments
	if gjson.Valid(arguments) {
		arguments = string(pretty.Ugly([]byte(arguments)))
	}
	if key := map[string]string{"bash": "command", "webfetch": "url"}[name]; key != "" && call.Server == "builtin" {
		arguments = cmp.Or(gjson.Get(arguments, key).Str, arguments)
	}
	if call.Called != "" && call.Called != name {
		name = call.Called + " -> " + name
	}
	return strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(name + " " + arguments)
}
