package roster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
)

func TestAChatKeepsAnEndpointOnlyIfThatIsAllAndNoSecret(t *testing.T) {
	far := mcptest.New(t)
	flag := func(endpoint string) setup { return setup{flags: []string{"--mcp", "p=" + endpoint}} }
	for why, c := range map[string]struct {
		setup
		startable bool
	}{
		"a URL":                  {flag(far.URL), true},
		"a command":              {flag("./absent --site north"), true},
		"a named file's":         {setup{named: at("p", far, "")}, true},
		"a saved one":            {setup{saved: at("p", far, "")}, false},
		"the folder's":           {setup{project: at("p", far, "")}, false},
		"a key in the query":     {flag(far.URL + "?api_key=abc"), false},
		"a flag for a key":       {flag("./absent --token abc"), false},
		"a variable for a key":   {flag("./absent DB_PASSWORD=abc"), false},
		"a header in a word":     {flag("./absent 'Authorization: abc'"), false},
		"a word like a key":      {flag("./absent " + strings.Repeat("a1", 12)), false},
		"headers":                {setup{named: at("p", far, `,"headers":{"X-Site":"north"}`)}, false},
		"shared headers":         {setup{flags: flag(far.URL).flags, shared: `{"headers":{"X-Site":"north"}}`}, false},
		"tools that it leaves":   {setup{named: at("p", far, `,"excludeTools":["echo"]`)}, false},
		"tools that it keeps to": {setup{named: at("p", far, `,"includeTools":[]`)}, false},
		"a client to sign in as": {setup{named: at("p", far, `,"oauth":{"clientId":"c"}`)}, false},
		"extra params":           {setup{flags: flag(far.URL).flags, shared: `{"extra_params":{"site":"north"}}`}, false},
	} {
		r := c.run(t)
		kept := r.Remember(r.hub())
		if len(kept) != 1 || kept[0].Name != "p" || kept[0].Startable() != c.startable || !c.startable && kept[0].Args != nil {
			t.Errorf("%s: kept %+v", why, kept)
		}
	}
}

func TestAReopenedChatLacksOnlyWhatRunsUnderNoName(t *testing.T) {
	running, gone := mcptest.New(t), mcptest.New(t)
	r := setup{flags: []string{"--mcp", "renamed=" + running.URL}, saved: at("off", running, `,"disabled":true`)}.run(t)
	hub := r.hub()
	equal(t, "servers that a chat would keep", len(r.Remember(hub)), 1)
	kept := []Remembered{{Name: "old", URL: running.URL}, {Name: "off", From: Saved}, {Name: "gone", URL: gone.URL}, {Name: "keyed"}}
	lacking := r.Lacking(hub, kept)
	equal(t, "lacking", fmt.Sprint(lacking), fmt.Sprint(kept[2:]))
	check(t, r.Start(hub, kept[2]))
	check(t, r.Start(hub, kept[2]))
	equal(t, "once started", settled(t, hub), fmt.Sprintf("renamed ready %s; off off %[1]s; gone ready %s", running.URL, gone.URL))
}

func TestTheFlagsThatReachAServerAreItsOwn(t *testing.T) {
	one, two := mcptest.New(t), mcptest.New(t)
	r := setup{flags: []string{"--mcp", "one=" + one.URL, "--mcp", "two=" + two.URL + "?api_key=abc", "--mcp-insecure", "--memory"}, saved: at("saved", mcptest.New(t), "")}.run(t)
	hub := r.hub()
	for name, want := range map[string]string{
		"one": "--mcp one=" + one.URL + " --mcp-insecure", "two": "--mcp two=" + two.URL + "?api_key=[redacted] --mcp-insecure", "saved": "--mcp-insecure", "absent": "",
	} {
		equal(t, name, strings.Join(r.FlagsToReach(hub, name), " "), want)
	}
}

func TestTheFlagsReachAServerWhoseAddressHoldsOneOfOurKeys(t *testing.T) {
	const key = "sk-0123456789abcdef"
	far := mcptest.New(t)
	r := setup{flags: []string{"--mcp", "one=" + far.URL + "?for=" + key}}.run(t)
	r.secrets.Add(key)
	hub := mcptest.Hub(t, mcpconn.Options{Secrets: r.secrets}, r.servers...)
	equal(t, "flags", strings.Join(r.FlagsToReach(hub, "one"), " "), "--mcp one="+far.URL+"?for=[redacted]")
}
