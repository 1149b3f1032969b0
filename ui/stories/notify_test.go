package stories

import (
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func TestAWaitingApprovalNotifiesTheDesktop(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ tmux, start, end string }{
		"directly":     {"", "\x1b]9;triptych: ", "\a"},
		"through tmux": {"/absent,1,0", "\x1bPtmux;\x1b\x1b]9;triptych: ", "\a\x1b\\\a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home, model := storytest.New(t), providertest.New(t, callOf("echo", `{"message":"x"}`))
			home.Configure(`notify = "desktop"`)
			if c.tmux != "" {
				home.Env["TMUX"] = c.tmux
			}
			screen := home.Screen(append(model.Flags(), "--mcp", "plant="+mcptest.New(t).URL)...).See("Conversation").Say("go").See("Run plant/echo?")
			var text string
			storytest.Until(t, "the whole notification is written", func() bool {
				_, rest, _ := strings.Cut(screen.Output(), c.start)
				var ended bool
				text, _, ended = strings.Cut(rest, c.end)
				return ended
			})
			if !strings.Contains(text, "echo") || strings.ContainsAny(text, "\x1b\a") {
				t.Errorf("the notification says %q", text)
			}
			if wrapped := strings.Contains(screen.Output(), "Ptmux;"); wrapped != (c.tmux != "") {
				t.Errorf("wrapped for tmux: %v", wrapped)
			}
		})
	}
}
