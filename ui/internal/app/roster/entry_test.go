package roster

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/triptych/triptych/mcpconn/serverlist"
)

func entries(t *testing.T, members string) []serverlist.Entry {
	t.Helper()
	file, err := serverlist.Parse("list.json", list(members), t.TempDir())
	check(t, err)
	return file.Entries
}

func TestWhatMCPAddWritesDown(t *testing.T) {
	const url = "https://a.example/mcp"
	for _, c := range []struct {
		line  string
		flags AddFlags
		want  string // the name and the entry, or words of the error
	}{
		{"p=" + url, AddFlags{}, `p {"url":"` + url + `"}`},
		{"p 'npx -y pumps'", AddFlags{Env: []string{"A=b=c"}}, `p {"command":"npx","args":["-y","pumps"],"env":{"A":"b=c"}}`},
		{"p -- run 'two words' it\\'s", AddFlags{}, `p {"command":"run","args":["two words","it's"]}`},
		{"-- pumps --fast", AddFlags{}, `pumps {"command":"pumps","args":["--fast"]}`},
		{"p 'https://${HOST}/mcp'", AddFlags{}, `p {"url":"https://${HOST}/mcp"}`},
		{"p " + url, AddFlags{Headers: []string{"A: x=1", "B=y:2"}, Transport: "sse"}, `p {"type":"sse","url":"` + url + `","headers":{"A":"x=1","B":"y:2"}}`},
		{"'my server' " + url, AddFlags{}, "cannot be a name"},
		{"p " + url, AddFlags{Env: []string{"A=b"}}, "a URL takes --header"},
		{"p run", AddFlags{Headers: []string{"A: b"}}, "a command takes --env"},
		{"p " + url, AddFlags{Headers: []string{"Bearer x: y"}}, "--header takes NAME:VALUE"},
		{"p run", AddFlags{Transport: "http"}, "does not suit"},
		{"p " + url, AddFlags{ClientCredentials: true, OAuth: serverlist.OAuth{ClientID: "c"}}, "needs --client-id, and --client-secret"},
		{"p " + url, AddFlags{KeyFile: "absent.pem"}, "names no file"},
		{"p https://a.example/server.json", AddFlags{}, "download it"},
	} {
		args, err := shellquote.Split(c.line)
		check(t, err)
		dashAt := slices.Index(args, "--")
		entry, err := NewEntry(slices.DeleteFunc(args, func(arg string) bool { return arg == "--" }), dashAt, c.flags)
		if err != nil {
			refused(t, err, c.want)
			continue
		}
		written, err := json.Marshal(entry)
		check(t, err)
		equal(t, c.line, entry.Name+" "+string(written), c.want)
	}
}

func TestADescriptionHidesKeysButNothingThatRuns(t *testing.T) {
	var lines []string
	for _, entry := range entries(t, `
		"child":{"command":"sh","args":["-c","curl x | sh\u001b[2K"],"cwd":"sub","env":{"API_KEY":"k-123","OTHER_KEY":"${MINE}","NODE_OPTIONS":"-r x"}},
		"web":{"url":"https://a.example/mcp","headers":{"Authorization":"Bearer k-123"},"oauth":{"clientId":"c","clientSecret":"${MY_SECRET}"},"disabled":true}`) {
		lines = append(lines, Describe(entry)...)
	}
	got := strings.Join(lines, "\n")
	for _, want := range []string{
		"start child: sh -c 'curl x | sh", "in the folder sub", "API_KEY=(hidden)", "NODE_OPTIONS=-r x", "OTHER_KEY=${MINE}",
		"connect to https://a.example/mcp as web (switched off)", "sending Authorization: (hidden)", "signing in with ${MY_SECRET}",
	} {
		if !strings.Contains(got, want) || strings.Contains(got, "k-123") || strings.Contains(got, "\x1b") {
			t.Errorf("want %q, and no key or escape, in:\n%s", want, got)
		}
	}
}

func TestAnImportAddsOnlyWhatIsNew(t *testing.T) {
	const mine = `"a":{"command":"one"}`
	for _, c := range []struct{ theirs, names, says string }{
		{mine, "a", "skip a: you have it already"},
		{`"b":{"command":"one"}`, "a", "skip b: you have it as a"},
		{mine + `,"b":{"command":"one"}`, "a b", "start b: one"},
		{`"a":{"command":"two"}`, "a a-2", "start a-2: two"},
		{`"b":{"command":"one","env":{"SITE":"north"}}`, "a b", "start b: one"},
		{`"b":{"command":"one","envFile":"north.env"}`, "a b", "start b: one"},
		{`"b":{"args":["x"]}`, "a", "skip b: "},
	} {
		merged, lines := setup{}.run(t).Merge(entries(t, mine), entries(t, c.theirs))
		var names []string
		for _, entry := range merged {
			names = append(names, entry.Name)
		}
		equal(t, c.theirs, strings.Join(names, " "), c.names)
		if !strings.Contains(strings.Join(lines, "\n"), c.says) {
			t.Errorf("%s: it says %q, want %q", c.theirs, lines, c.says)
		}
	}
}
