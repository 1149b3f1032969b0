package console

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/lenient"
)

// liveAfter is how long text is held back on a terminal. Only a reply's end
// tells an answer from the words that come with tool calls, but a person
// should not wait for the end of a long one.
const liveAfter = 2 * time.Second

// A TurnPrinter writes a turn's answer to stdout, and all else to stderr.
type TurnPrinter struct {
	TurnOptions
	console   *Console
	mayGoLive bool
	failure   error // of writing to stdout

	reported map[string]bool // failed servers
	reply    string          // the ID of the reply that is streaming
	model    string          // and its model's name
	thinking bool            // the last line on stderr is unfinished reasoning
	held     strings.Builder
	heldFrom time.Time
	live     bool
}

// TurnOptions say what is printed of a turn.
type TurnOptions struct {
	// Hub is asked for the servers that have failed.
	Hub                       *mcpconn.Hub
	HideAnswer, HideReasoning bool
}

// Turn returns a printer for one turn.
func (c *Console) Turn(options TurnOptions) *TurnPrinter {
	return &TurnPrinter{
		TurnOptions: options, console: c, reported: map[string]bool{},
		mayGoLive: IsTerminal(os.Stdout) && IsTerminal(os.Stderr),
	}
}

// Err returns the failure, if any, to write the answer.
func (p *TurnPrinter) Err() error { return p.failure }

// Observe prints what an event of the turn adds.
func (p *TurnPrinter) Observe(event session.Event) {
	if delta, ok := event.(session.ReasoningDelta); ok {
		if !p.HideReasoning && delta.EntryID == p.reply && delta.Text != "" {
			p.console.Dim(delta.Text)
			p.thinking = !strings.HasSuffix(delta.Text, "\n")
		}
		return
	}
	if p.thinking {
		p.thinking = false
		fmt.Fprintln(p.console.Err)
	}
	switch event := event.(type) {
	case session.TextDelta:
		if p.mayGoLive && !p.HideAnswer && event.EntryID == p.reply {
			p.showLive(event.Text)
		}
	case session.Added:
		p.added(event.Entry)
	case session.Updated:
		p.ended(event.Entry)
	case session.Retrying:
		p.forgetText()
		p.console.Notify("%v; trying again in %s", event.Err, max(time.Until(event.Until), 0).Round(100*time.Millisecond))
	case session.Silence:
		p.console.Notify("%s has sent nothing for %s; still waiting", p.model, time.Since(event.Since).Round(time.Second))
	case session.Waiting:
		if len(event.Servers) > 0 {
			p.console.Notify("waiting for %s", strings.Join(event.Servers, ", "))
		}
	case session.Warning:
		p.console.Notify("%v", event.Err)
	}
}

func (p *TurnPrinter) showLive(text string) {
	if p.held.Len() == 0 && !p.live {
		p.heldFrom = time.Now()
	}
	p.held.WriteString(text)
	if time.Since(p.heldFrom) <= liveAfter {
		return
	}
	held := p.held.String()
	if end := lenient.CallStart(held); end > 0 { // A call that is printed as text is no answer.
		fmt.Fprint(p.console.Out, held[:end])
		p.held.Reset()
		p.held.WriteString(held[end:])
		p.live = true
	}
}

// forgetText ends what showLive began, and reports whether that showed the text.
func (p *TurnPrinter) forgetText() (shown bool) {
	if shown = p.live; shown {
		fmt.Fprintln(p.console.Out)
	}
	p.held.Reset()
	p.live = false
	return shown
}

func (p *TurnPrinter) added(e session.Entry) {
	switch e.Kind {
	case session.KindReply:
		p.reply, p.model = e.ID, e.Model.Name
		p.reportFailedServers()
	case session.KindResult, session.KindRemote:
		fmt.Fprintln(p.console.Err, "[tool]", describeCall(e.Tool))
	case session.KindNote:
		p.console.Notify("%s", e.Message.Content)
	case session.KindSummary:
		p.console.Notify("the context window is full, so older turns are being compacted")
	default:
	}
	p.ended(e)
}

func (p *TurnPrinter) ended(e session.Entry) {
	switch {
	case e.Status.Active(), e.Kind == session.KindHook: // A note tells of a hook that failed.
	case e.Kind == session.KindReply:
		p.printReply(e)
	case e.Tool != nil && e.Status == session.StatusFailed:
		firstLine, _, _ := strings.Cut(e.Error, "\n")
		p.console.Notify("%s failed: %s", e.Tool.Name, firstLine)
	case e.Tool != nil && e.Status == session.StatusRefused && e.Tool.DecidedBy == session.SourceRule:
		p.console.Notify("refused %s by the %s", e.Tool.Name, e.Tool.ApprovedBy)
	case e.Tool != nil && e.Status == session.StatusRefused && e.Tool.DecidedBy == session.SourceHook:
		firstLine, _, _ := strings.Cut(e.Error, "\n")
		p.console.Notify("a hook refused %s: %s", e.Tool.Name, firstLine)
	}
}

func (p *TurnPrinter) printReply(e session.Entry) {
	text := e.Message.Content
	if rest := strings.TrimRight(p.held.String(), " \t\r\n"); p.live && strings.HasSuffix(strings.TrimSpace(text), rest) {
		fmt.Fprint(p.console.Out, rest) // It turned out to be no call.
	}
	if p.forgetText() || strings.TrimSpace(text) == "" {
		return
	}
	if len(e.Message.ToolCalls) > 0 {
		fmt.Fprintln(p.console.Err, "assistant >", strings.TrimSpace(text))
	} else if !p.HideAnswer {
		_, p.failure = fmt.Fprintln(p.console.Out, strings.TrimSuffix(text, "\n"))
	}
}

func (p *TurnPrinter) reportFailedServers() {
	for _, server := range p.Hub.Servers() {
		if server.Err != nil && !p.reported[server.Name] {
			p.reported[server.Name] = true
			p.console.Notify("server %s: %v", server.Name, server.Err)
		}
	}
}

// describeCall is a call on one line.
func describeCall(call *session.ToolCall) string {
	name, arguments := call.Name, call.Arguments
	if gjson.Valid(arguments) {
		arguments = string(pretty.Ugly([]byte(arguments)))
	}
	if declared, _ := manifest.Find(name); declared.Subject != "" && call.Server == manifest.NativeServer {
		arguments = cmp.Or(gjson.Get(arguments, declared.Subject).Str, arguments)
	}
	if call.Called != "" && call.Called != name {
		name = call.Called + " -> " + name
	}
	return strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(name + " " + arguments)
}
