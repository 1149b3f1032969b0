package skills

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
)

func TestHeadersAsPeopleWriteThem(t *testing.T) {
	for header, want := range map[string]string{
		"description: Use when: it's dry":                  "Use when: it's dry",
		"description: >\r\n  Two\r\n  lines":               "Two lines",
		"description: 'a: b'\nargument-hint: [file] [how]": "a: b",
		"description:\u00a0Pasted":                         "Pasted",
		"name: a":                                          "S:1: it needs a description",
		"name: a\ndescription: \"open":                     "S:3:",
	} {
		skill, _, err := parse("S", "a", "---\n"+header+"\n---\nBody")
		if err == nil && skill.Description != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gave %q, %v", header, skill.Description, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("---\nname: a\ndescription: b: c\nmetadata: {x: [1]}\n---\nBody")
	f.Add("---\nname: &a [*a]\ndescription: *a\nargument-hint: [a] [b]\n<<: {x: 1}\n---\n$0 $ARGUMENTS[99999999999999999999]")
	f.Fuzz(func(t *testing.T, text string) {
		skill, _, err := parse("S", "a", text)
		skill.Fill(text, text[:min(len(text), 40)])
		if err == nil && (skill.Name == "" || strings.ContainsFunc(skill.Name+skill.Description+skill.Usage, unicode.IsControl)) || err != nil && !strings.HasPrefix(err.Error(), "S:") {
			t.Errorf("got %+v, %v", skill, err)
		}
	})
}

func TestASkillReadsOnlyItsOwnFiles(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{"a/SKILL.md": "---\ndescription: d\n---\nBody", "a/notes.md": "own", "a/.env": "K=1", "outside": "other"} {
		if err := os.MkdirAll(filepath.Join(root, "a"), 0o700); err != nil || os.WriteFile(filepath.Join(root, name), []byte(text), 0o600) != nil {
			t.Fatal(name, err)
		}
	}
	_ = os.Symlink("../outside", filepath.Join(root, "a", "link")) // Where links cannot be made, the name is missing.
	found, _ := Scan(root)
	for name, want := range map[string]string{"notes.md": "own", "../outside": "", filepath.Join(root, "outside"): "", "link": "", ".env": ""} {
		if got, err := found.Skills[0].source.read(t.Context(), name); got != want || (err == nil) != (want != "") {
			t.Errorf("%s gave %q, %v", name, got, err)
		}
	}
}

func TestAServersSkillsAreOfferedAndChecked(t *testing.T) {
	const text = "---\nname: a\ndescription: Served\n---\nBody"
	results := map[string]string{
		"initialize": `{"protocolVersion":"2025-11-25","serverInfo":{"name":"s","version":"1"},"capabilities":{"extensions":{"io.modelcontextprotocol/skills":{}}}}`,
		"skills/list": fmt.Sprintf(`{"skills":[{"uri":"skill://broken/SKILL.md"},{"uri":"skill://a/SKILL.md","frontmatter":{"name":"a","description":"Served"},
			"resources":[{"uri":"skill://a/SKILL.md","digest":"sha256:%x"},{"uri":"skill://a/forged","digest":"sha256:00"}]}]}`, sha256.Sum256([]byte(text))),
		"resources/read": fmt.Sprintf(`{"contents":[{"uri":"skill://a/SKILL.md","text":%q}]}`, text),
	}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if json.NewDecoder(r.Body).Decode(&request) != nil || request.ID == nil {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		answer := `"error":{"code":-32601,"message":"no such method"}`
		if result, known := results[request.Method]; known {
			answer = `"result":` + result
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, answer)
	}))
	t.Cleanup(web.Close)
	hub := mcptest.Hub(t, mcpconn.Options{}, mcpconn.Server{Name: "s", URL: web.URL})
	hub.Wait(t.Context())
	var problems []string
	New("skills", func() Found { return Found{} }, func(p string) { problems = append(problems, p) }).Offer(t.Context(), hub, "", nil)
	if len(problems) != 1 || len(hub.Tools()) != 1 || !strings.Contains(hub.Tools()[0].Description, "a: Served") {
		t.Fatalf("got the tools %+v, and the problems %q", hub.Tools(), problems)
	}
	for arguments, want := range map[string]string{`{"name":"a"}`: "Body", `{"name":"a","file":"forged"}`: "digest differs"} {
		result, err := hub.Call(t.Context(), mcpconn.Call{Server: "skills", Tool: "skill", Arguments: json.RawMessage(arguments)})
		if err != nil || !strings.Contains(result.ModelText(), want) {
			t.Errorf("%s gave %+v, %v", arguments, result, err)
		}
	}
}

func TestAMessageFillsASkillsPlaceholders(t *testing.T) {
	const text = "$ARGUMENTS|$ARGUMENTS[1]|$0|$5|$0.50"
	for header, want := range map[string]string{
		"argument-hint: [pump]":       `P2 "$0 dry"|$0 dry|P2|$5|$0.50`,
		"argument-hint: [pump] [why]": `P2 "$0 dry"|$0 dry|P2|$5|$0.50`,
		"license: MIT":                `P2 "$0 dry"|$0 dry|$0|$5|$0.50`,
	} {
		skill, _, err := parse("S", "a", "---\ndescription: d\n"+header+"\n---\n")
		if got := skill.Fill(text, `P2 "$0 dry"`); err != nil || got != want {
			t.Errorf("with %s: %q, %v", header, got, err)
		}
	}
}

func TestAListThatIsALittleTooLongIsCutAndStaysTheSame(t *testing.T) {
	var all []Skill
	for n := range 20 {
		all = append(all, Skill{Name: fmt.Sprint("chore-", n), Description: strings.Repeat("pümp ", 80), ForModel: true})
	}
	window := func() int { return 8192 }
	first, _ := catalogue(all, "chore 1", window)
	if second, _ := catalogue(all, "heron", window); first != second || strings.Count(first, "chore-") != 20 || len(first) > 3700 || !utf8.ValidString(first) {
		t.Errorf("the descriptions are %q and %q", first, second)
	}
}

// However many skills there are, a start waits for none, since only the server's listing searches the folders.
func TestNothingButTheListingWaitsForTheSearch(t *testing.T) {
	began, release := make(chan struct{}), make(chan struct{})
	library := New("skills", func() Found {
		close(began)
		<-release
		return Found{Skills: []Skill{{Name: "a", Description: "Late", ForModel: true}}}
	}, nil)
	hub := mcpconn.NewHub(mcpconn.Options{})
	t.Cleanup(func() { _ = hub.Close() })
	if err := hub.Add(library.Server()); err != nil {
		t.Fatal(err)
	}
	<-began
	if len(library.Found().Skills)+len(hub.Tools()) != 0 {
		t.Error("there is a skill before the search has ended")
	}
	close(release)
	if hub.Wait(t.Context()); len(hub.Tools()) != 1 || len(library.Found().Skills) != 1 {
		t.Errorf("the tools are %+v", hub.Tools())
	}
}

func TestAWholeWordOutranksThoseThatOnlyBeginAlike(t *testing.T) {
	var all []Skill
	for n := range 500 {
		all = append(all, Skill{Name: fmt.Sprint("s", n), Description: fmt.Sprint("Priming station", n), ForModel: true})
	}
	if best := rank(all, "station477"); len(best) == 0 || best[0].Name != "s477" {
		t.Errorf("the best are %v", best)
	}
	if best := rank(all, "the stationary one"); len(best) != mostMatches {
		t.Errorf("another ending matches %v", best)
	}
}

func TestAWrongGuessAmongFewSkillsListsThem(t *testing.T) {
	all := []Skill{{Name: "priming", Description: "For a dry pump", ForModel: true}, {Name: "deploy", Description: "The user's alone"}}
	if got := search(all, "prime"); !strings.Contains(got, "priming: For a dry pump") || strings.Contains(got, "deploy") {
		t.Errorf("got %q", got)
	}
}
