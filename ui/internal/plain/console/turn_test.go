package console

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
)

func TestASlowReplyIsShownLiveButNotACallThatItPrints(t *testing.T) {
	const words, call = "I look. ", `<tool_call>{"name": "echo", "arguments": {}}</tool_call>`
	for want, final := range map[string]provider.Message{
		words + "\n":        {Content: "I look.", ToolCalls: []provider.ToolCall{{Name: "echo"}}},
		words + call + "\n": {Content: words + call},
	} {
		var out strings.Builder
		p := &TurnPrinter{console: &Console{Out: &out, Err: io.Discard}, mayGoLive: true}
		for _, r := range words + call {
			p.Observe(session.TextDelta{Text: string(r)})
			p.heldFrom = time.Now().Add(-2 * liveAfter)
		}
		p.Observe(session.Updated{Entry: session.Entry{Kind: session.KindReply, Status: session.StatusDone, Message: final}})
		if out.String() != want {
			t.Errorf("printed %q, want %q", out.String(), want)
		}
	}
}
