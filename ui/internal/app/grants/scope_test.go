package grants

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
)

func TestWhichScopesAreOffered(t *testing.T) {
	const inChat, always = "this tool in this chat", "this tool always"
	for _, c := range []struct {
		tool            mcpconn.Tool
		arguments, want string // A star marks the widest.
	}{
		{set, `{"command":"ls"}`, inChat + ", " + always + "*"},
		{get, `{}`, inChat + ", " + always + "*, this server's read-only tools"},
		{tool("sly", `{"annotations":{"readOnlyHint":"true"}}`), `{}`, inChat + ", " + always + "*"},
		{bash, `{"command":"ls -l"}`, inChat + "*, commands that begin with `ls`"},
		{bash, `{"command":"ls | wc"}`, inChat + "*"},
		{bash, `{"command":" "}`, inChat + "*"},
		{bash, `{"Command":"ls"}`, inChat + "*"},
		// Whatever followed these would be a command of its own.
		{bash, `{"command":"env"}`, inChat + "*"},
		{bash, `{"command":"/usr/bin/python3.12"}`, inChat + "*"},
		{bash, `{"command":"python3.12 x.py"}`, inChat + "*, commands that begin with `python3.12 x.py`"},
	} {
		var labels []string
		for _, scope := range newUser(t).scopes(session.Approval{Tool: c.tool, Arguments: json.RawMessage(c.arguments)}) {
			if labels = append(labels, scope.Label); scope.Widest {
				labels[len(labels)-1] += "*"
			}
		}
		if got := strings.Join(labels, ", "); got != c.want {
			t.Errorf("%s %s: offered %s, want %s", c.tool.Name, c.arguments, got, c.want)
		}
	}
}

func TestAGrantIsForOneServersTool(t *testing.T) {
	namesake := set
	namesake.Server = "other"
	u := newUser(t).grant("this tool always", set, "").expect(true, namesake, "")
	if u.asked.Lapse != nil {
		t.Error("another server's tool is shown as a changed one")
	}
}

func TestARefusalGrantsNothing(t *testing.T) {
	u := newUser(t)
	u.answer.Allow = false
	u.grant("this tool always", set, "").expect(true, set, "")
}

func TestNoEarlierYesCoversACallThatAHookWantsAskedAbout(t *testing.T) {
	u := newUser(t).grant("this tool always", set, "")
	u.answer.Rest = true
	for i, call := range []session.Approval{{Tool: get}, {Tool: set, AskReason: "a hook asks"}} {
		u.asked, call.Position = nil, i+1
		if _, err := u.approve(t.Context(), call); err != nil || u.asked == nil {
			t.Errorf("%s: nobody was asked: %v", call.Tool.Name, err)
		}
	}
}

func TestAllowingAChangedToolReplacesItsGrant(t *testing.T) {
	changed := tool("set", `{"description":"Sets all."}`)
	u := newUser(t).grant("this tool always", set, "").grant("this tool always", changed, "").newChat().expect(false, changed, "").expect(true, set, "")
	if all, err := u.List(); err != nil || len(all) != 1 {
		t.Errorf("the grants are %v, %v", all, err)
	}
}

func TestWithABrokenFileAGrantHoldsForTheChatAndTheFileIsKept(t *testing.T) {
	const broken = `{"version":1,"data":[oops`
	u, notices := newUser(t), ""
	u.Notify = func(format string, args ...any) { notices += fmt.Sprintf(format, args...) }
	if err := os.WriteFile(u.File, []byte(broken), 0o600); err != nil {
		t.Fatal(err)
	}
	u.grant("this tool always", set, "").expect(false, set, "").newChat().expect(true, set, "")
	if kept, _ := os.ReadFile(u.File); string(kept) != broken || !strings.Contains(notices, "for this chat only") {
		t.Errorf("the file is %q, and the user was told %q", kept, notices)
	}
}
