package roster

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestWhichServersARunHas(t *testing.T) {
	const a, b = `"a":{"command":"one"}`, `"b":{"command":"two","disabled":true}`
	for why, c := range map[string]struct {
		setup
		want string
	}{
		"the nearest list wins a name": {
			setup{
				flags: []string{"--mcp", "a=flag"}, named: `"a":{"command":"named"},"b":{"command":"named"}`,
				project: `"b":{"command":"project"},"c":{"command":"project"}`, saved: `"c":{"command":"saved"},"d":{"command":"saved"}`,
			},
			"a (command line) flag; b (mcp-config) named; c (project) project; d (saved) saved",
		},
		"a made-up name hides no listed server": {
			setup{flags: []string{"--mcp", "pumps", "--mcp", "pumps"}, saved: `"pumps":{"command":"one"}`},
			"pumps-2 (command line) pumps; pumps-3 (command line) pumps; pumps (saved) one",
		},
		"a built-in keeps its name": {setup{saved: `"memory":{"command":"one"}`}, "memory-server (saved) one"},
		"an entry may be off":       {setup{saved: a + "," + b}, "a (saved) one; b (saved) two off"},
		"--servers overrides that":  {setup{flags: []string{"--servers", "b"}, saved: a + "," + b}, "a (saved) one off; b (saved) two"},
		"--servers spares --mcp":    {setup{flags: []string{"--servers", "none", "--mcp", "x=flag"}, saved: a}, "x (command line) flag; a (saved) one off"},
		"--servers takes the name in the file": {
			setup{flags: []string{"--servers", "memory"}, saved: `"memory":{"command":"one"}`}, "memory-server (saved) one",
		},
		"--servers takes the name that is shown": {
			setup{flags: []string{"--servers", "memory-server"}, saved: `"memory":{"command":"one"}`}, "memory-server (saved) one",
		},
		"--servers may name one that waits for trust": {setup{flags: []string{"--servers", "later"}, projectPending: true}, ""},
	} {
		equal(t, why, c.run(t).outline(), c.want)
	}
}

func TestAFaultInTheFlagsNamesItsFlag(t *testing.T) {
	for flags, want := range map[string]string{
		"--servers pumsp":             `--servers: no server is called "pumsp"; did you mean "pumps"`,
		"--mcp-url server.py":         "--mcp-url takes a URL",
		"--mcp a=one --mcp a=two":     `--mcp: there is already a server called "a"`,
		"--mcp memory=one":            `already a server called "memory"`,
		"--mcp-config not-there.json": "--mcp-config: ",
	} {
		_, err := setup{flags: strings.Fields(flags), saved: `"pumps":{"command":"one"}`}.gather(t)
		refused(t, err, want)
	}
}

func TestSharedHeadersGoOnlyToTheURLsOfTheCommandLine(t *testing.T) {
	r := setup{
		flags:  []string{"--mcp", "web=https://a.example/mcp", "--mcp", "child=one"},
		shared: `{"headers":{"X-Site":"north"},"extra_params":{"unit":"bar"}}`, saved: `"other":{"url":"https://b.example/mcp"}`,
	}.run(t)
	var got []string
	for _, s := range r.servers {
		got = append(got, fmt.Sprintf("%s %v %s", s.Name, s.Headers, s.ExtraParams["unit"]))
	}
	equal(t, "headers and params", strings.Join(got, "; "), `web map[X-Site:north] "bar"; child map[] "bar"; other map[] `)
}

func TestFlagsWinOverAnEntry(t *testing.T) {
	const saved = `"a":{"command":"one","timeout":90000,"protocol":"2025-03-26"}`
	s := setup{saved: saved}.run(t).servers[0]
	equal(t, "the entry's time limit", s.Timeout, 90*time.Second)
	equal(t, "the entry's revision", s.Protocol, "2025-03-26")
	s = setup{saved: saved, flags: []string{"--timeout", "5", "--protocol", "2024-11-05"}}.run(t).servers[0]
	equal(t, "the time limit, which is now the hub's", s.Timeout, 0)
	equal(t, "the flag's revision", s.Protocol, "2024-11-05")
}

func TestWatchRestartsTheCommandThatIsBeingWorkedOn(t *testing.T) {
	for endpoint, want := range map[string]string{"mine=server": "mine", "mine=https://a.example/mcp": "listed"} {
		var watched []string
		for _, s := range (setup{flags: []string{"--watch", ".", "--mcp", endpoint}, saved: `"listed":{"command":"one"}`}).run(t).servers {
			if len(s.Watch) > 0 {
				watched = append(watched, s.Name)
			}
		}
		equal(t, endpoint, strings.Join(watched, " "), want)
	}
}

func TestAKeyFromTheEnvironmentIsKeptSecretWhereverItLands(t *testing.T) {
	t.Setenv("PUMPS_TOKEN", "river-stone-4711")
	t.Setenv("PUMPS_SITE", "north-works")
	r := setup{saved: `"a":{"url":"https://a.example/${PUMPS_SITE}/${PUMPS_TOKEN}"}`}.run(t)
	equal(t, "the URL", r.servers[0].URL, "https://a.example/north-works/river-stone-4711")
	equal(t, "as it is logged", r.secrets.String(r.servers[0].URL), "https://a.example/north-works/[redacted]")
}

func TestWhichServerIsSignedInTo(t *testing.T) {
	const child, one, two = `"child":{"command":"x"}`, `,"one":{"url":"https://one.example/mcp"}`, `,"two":{"url":"https://two.example/mcp"}`
	for _, c := range []struct {
		setup
		target, want string
	}{
		{setup{saved: child + one}, "", "https://one.example/mcp"},
		{setup{saved: child + one + two}, "", "say which server: one, or two, or give its URL"},
		{setup{saved: child + one, flags: []string{"--mcp", "https://flag.example/mcp"}}, "", "https://flag.example/mcp"},
		{setup{saved: child + one + two}, "two", "https://two.example/mcp"},
		{setup{saved: child + one}, "https://new.example/mcp", "https://new.example/mcp"},
		{setup{saved: child + one}, "onne", `no server is called "onne"; did you mean "one"`},
		{setup{saved: child + one}, "child", "child is a command"},
	} {
		r := c.run(t)
		if server, err := r.FindRemote(r.servers, c.target); err != nil {
			refused(t, err, c.want)
		} else {
			equal(t, "for "+c.target, server.URL, c.want)
		}
	}
}
