package grants

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
)

func tool(name, definition string) mcpconn.Tool {
	return mcpconn.Tool{Server: "plant", Name: name, Fingerprint: "f1", Raw: json.RawMessage(definition)}
}

var (
	get  = tool("get", `{"description":"Reads.","annotations":{"readOnlyHint":true}}`)
	list = tool("list", `{"annotations":{"readOnlyHint":true}}`)
	set  = tool("set", `{"description":"Sets.","inputSchema":{"a":1,"b":2}}`)
	bash = mcpconn.Tool{Server: "builtin", Name: "bash", Builtin: true}
)

// A user allows each call that they are asked about, in the scope whose label starts as told.
type user struct {
	*Book
	t       *testing.T
	approve func(context.Context, session.Approval) (session.Decision, error)
	scope   string
	answer  Answer
	asked   *Question
}

func newUser(t *testing.T) *user {
	tools := func() []mcpconn.Tool { return []mcpconn.Tool{get, list, set} }
	u := &user{t: t, Book: &Book{File: filepath.Join(t.TempDir(), "approvals.json"), Folder: "/work", Tools: tools, Notify: t.Errorf}}
	u.answer.Allow = true
	return u.newChat()
}

func (u *user) newChat() *user {
	u.approve = u.Approver(func(_ context.Context, q Question) (Answer, error) {
		u.asked = &q
		answer := u.answer
		if at := slices.IndexFunc(q.Scopes, func(s Scope) bool { return u.scope != "" && strings.HasPrefix(s.Label, u.scope) }); at >= 0 {
			answer.Scope = &q.Scopes[at]
		}
		return answer, nil
	})
	return u
}

func (u *user) grant(scope string, tool mcpconn.Tool, command string) *user {
	u.scope = scope
	u.expect(true, tool, command)
	u.scope = ""
	return u
}

func (u *user) expect(asked bool, tool mcpconn.Tool, command string) *user {
	u.t.Helper()
	u.asked = nil
	arguments, _ := json.Marshal(map[string]string{"command": command})
	if _, err := u.approve(u.t.Context(), session.Approval{Tool: tool, Arguments: arguments}); err != nil || asked != (u.asked != nil) {
		u.t.Errorf("%s %q: asked %v, %v", tool.Name, command, u.asked != nil, err)
	}
	return u
}

func TestScopesLastAsLongAsTheySay(t *testing.T) {
	newUser(t).grant("this tool in", set, "").expect(false, set, "x").expect(true, get, "").newChat().expect(true, set, "")
	newUser(t).grant("this tool always", set, "").newChat().expect(false, set, "")
	newUser(t).grant("this tool always", bash, "ls").expect(true, bash, "ls") // It is not offered.
	later := tool("later", `{"annotations":{"readOnlyHint":true}}`)
	newUser(t).grant("this server's", get, "").newChat().expect(false, list, "").expect(true, set, "").expect(true, later, "")
}

func TestAPrefixCoversOnlyPlainCommands(t *testing.T) {
	u := newUser(t).grant("commands", bash, "go test ./...").newChat()
	for _, covered := range []string{"go test", "go  test -run 'A|(B) $x' ./x", `go test -run "A|B"`} {
		u.expect(false, bash, covered)
	}
	for _, other := range []string{
		"go build", "go testx", "go", "X=1 go test", "go test; rm x", "go test && x", "go test & x", "go test | x", "go test > x", "go test < x",
		"go test $(x)", "go test `x`", "go test $X", "go test\nx", "go test\rx", "go test <(x)", "go test {a,b}", `go test "$(x)"`, `go test "'" ; x "'"`, `go test \'; x \'`, "go test #'\nx", "go test \\\nx", "go\u00a0test",
	} {
		u.expect(true, bash, other)
	}
	impostor := bash
	impostor.Builtin = false
	u.expect(true, impostor, "go test")
	u.Folder = "/elsewhere"
	u.expect(true, bash, "go test")
}

func TestPrefixes(t *testing.T) {
	for command, want := range map[string]string{
		"ls -la": "ls", "git status --short": "git status", "npm run build -w x": "npm run build", "cat a.txt": "cat", "uv run python x.py": "uv run python x.py", "git -C x log": "git -C x log",
		"git --no-pager log": "git --no-pager log", "sh run.sh -v": "sh run.sh -v", "/usr/bin/env x": "/usr/bin/env x", "rm a.txt": "rm a.txt", "A=1 make": "A=1 make",
	} {
		if got := prefixOf(strings.Fields(command)); got != want {
			t.Errorf("%q gives %q, want %q", command, got, want)
		}
	}
}

func TestAGrantLapsesWhenItsToolChanges(t *testing.T) {
	u := newUser(t).grant("this tool always", set, "")
	u.expect(false, tool("set", `{ "inputSchema":{"b":2,"a":1}, "description":"Sets.", "_meta":{}}`), "")
	for _, changed := range []string{
		`{"description":"Sets all.","inputSchema":{"a":1,"b":2}}`, `{"description":"Sets.","inputSchema":{"a":1}}`,
		`{"description":"Sets.","inputSchema":{"a":1,"b":2},"annotations":{"destructiveHint":true}}`,
	} {
		if u.expect(true, tool("set", changed), ""); u.asked.Lapse == nil || string(u.asked.Lapse.After) == string(u.asked.Lapse.Before) {
			t.Errorf("%s: the change is not shown", changed)
		}
	}
	moved := set
	moved.Fingerprint = "f2"
	if u.expect(true, moved, ""); u.asked.Lapse == nil {
		t.Error("the server's change is not shown")
	}
}

func TestAGrantOfTheFirstReleaseHoldsUntilItsToolChanges(t *testing.T) {
	u := newUser(t)
	if err := os.WriteFile(u.File, []byte(`{"version":1,"data":[{"server":"plant","tool":"set","fingerprint":"f1"}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	u.expect(false, set, "").expect(false, set, "").expect(true, tool("set", `{"description":"Deletes."}`), "")
}

func TestRevoking(t *testing.T) {
	u := newUser(t).grant("this tool in", get, "").grant("this tool always", set, "").grant("commands", bash, "ls")
	all, err := u.List()
	if got := fmt.Sprint(all); err != nil || got != "[plant/get plant/set commands that begin with `ls`]" {
		t.Fatal(got, err)
	}
	for _, grant := range all[:2] {
		if err := u.Revoke(grant); err != nil {
			t.Fatal(err)
		}
	}
	u.expect(true, get, "").expect(true, set, "").expect(false, bash, "ls -l")
}

func TestOneAnswerCoversTheRestOfOneReplyOnly(t *testing.T) {
	for _, allow := range []bool{true, false} {
		u := newUser(t)
		u.answer = Answer{Decision: session.Decision{Allow: allow}, Rest: true}
		var asked []bool
		for _, position := range []int{1, 2, 3, 1} {
			u.asked = nil
			decision, _ := u.approve(t.Context(), session.Approval{Tool: set, Position: position, Total: 3})
			if asked = append(asked, u.asked != nil); decision.Allow != allow {
				t.Errorf("call %d: %+v", position, decision)
			}
		}
		if !slices.Equal(asked, []bool{true, false, false, true}) {
			t.Errorf("asked: %v", asked)
		}
	}
}
