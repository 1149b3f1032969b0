package oauth

import (
	"net/url"
	"strconv"
	"strings"
	"testing"
)

func TestWhereASignInMayLead(t *testing.T) {
	for _, c := range []struct {
		server, address string
		allowed         bool
	}{
		{"https://mcp.example/mcp", "https://id.example/token", true},
		{"https://mcp.example/mcp", "http://id.example/token", false},
		{"https://mcp.example/mcp", "http://mcp.example/token", false},
		{"https://mcp.example/mcp", "http://127.0.0.1:9/token", false},
		{"https://mcp.example/mcp", "https://localhost/token", false},
		{"https://mcp.example/mcp", "https://0.0.0.0/token", false},
		{"https://mcp.example/mcp", "https://169.254.1.1/token", false},
		{"https://mcp.example/mcp", "file:///etc/hosts", false},
		{"http://nas.lan/mcp", "http://nas.lan:9000/token", true},
		{"http://nas.lan/mcp", "http://other.lan/token", false},
		{"http://127.0.0.1:1/mcp", "http://localhost:2/token", true},
	} {
		if err := New(Config{Server: c.server}).checkAddress(c.address); (err == nil) != c.allowed {
			t.Errorf("%s to %s: %v", c.server, c.address, err)
		}
	}
}

func TestWhichResourceCoversAServer(t *testing.T) {
	server, _ := url.Parse("https://a.example/team/mcp")
	for resource, want := range map[string]bool{
		"https://a.example": true, "https://a.example/team/": true, "https://a.example/team/mcp": true,
		"https://a.example/tea": false, "https://b.example/team/mcp": false, "http://a.example": false,
	} {
		if covers(resource, server) != want {
			t.Errorf("%s: want %t", resource, want)
		}
	}
}

func FuzzParseChallenge(f *testing.F) {
	f.Add(`Basic realm="a, scope=b", scope=no`, "read write")
	f.Add(`Negotiate abc==`, `a"b\`)
	f.Add(`"=,`, "")
	f.Fuzz(func(t *testing.T, other, scope string) {
		parseChallenge(other)
		quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(scope) + `"`
		header := "Basic scope=no, realm=" + strconv.QuoteToASCII(other) + ", bearer error=x,scope = " + quoted
		if got := parseChallenge(header); got["scope"] != scope || got["error"] != "x" {
			t.Errorf("%s gave %q", header, got)
		}
	})
}
