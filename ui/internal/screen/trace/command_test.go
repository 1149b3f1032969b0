package trace

import (
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
)

// wordsOf has a real shell read a command, whose program prints its arguments and then its input.
func wordsOf(t *testing.T, program, command string) []string {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no POSIX shell")
	}
	cmd := exec.CommandContext(t.Context(), "sh")
	cmd.Env = []string{"MY_KEY=k e y", "X_TOKEN=other"}
	cmd.Stdin = strings.NewReader(program + `() { printf '%s\0' "$@"; IFS= read -r input; printf %s "$input"; }; { ` + command + "\n} </dev/null\n")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.Split(string(out), "\x00")
}

func TestACallCommandSurvivesTheShell(t *testing.T) {
	const secret = "sk-it's-0123456789"
	secrets := new(redact.Secrets)
	secrets.Add(secret)
	call := &session.ToolCall{Server: "-plant", Name: "a b", Arguments: "{\n\"q\": \"it's $HOME `id` \\\\ * !x " + secret + "\"}"}
	got := wordsOf(t, "triptych", callCommand(call, []string{"--mcp", "p=~/my server.py"}, secrets.String))
	want := []string{"mcp", "call", "--mcp", "p=~/my server.py", "--", "-plant/a b", "{\"q\":\"it's $HOME `id` \\\\ * !x [redacted]\"}", ""}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestACurlCommandTakesItsKeysFromVariables(t *testing.T) {
	x := session.Exchange{URL: "http://127.0.0.1/v1?a=1&key=[redacted]", Request: []byte(`{"a":"it's $5 [redacted]"}`), Header: http.Header{
		"Authorization": {"Bearer [redacted]"}, "X-Token": {"[redacted]"}, "Content-Length": {"9"},
	}}
	want := []string{"-sSN", "--globoff", "-X", "POST", "http://127.0.0.1/v1?a=1&key=k e y", "-H", "Authorization: Bearer k e y", "-H", "X-Token: other"}
	if got := wordsOf(t, "curl", curlCommand(x, "MY_KEY")); !slices.Equal(got, append(want, "--data-raw", string(x.Request), "")) {
		t.Errorf("got %q", got)
	}
	x.Request = []byte(strings.Repeat("'%d", longestArgument))
	if got := wordsOf(t, "curl", curlCommand(x, "MY_KEY")); !slices.Equal(got, append(want, "--data-binary", "@-", string(x.Request))) {
		t.Errorf("a long body gave %.300q", got)
	}
}
