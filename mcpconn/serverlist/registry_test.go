package serverlist

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readPublished(t *testing.T, text string) (*Published, error) {
	path := filepath.Join(t.TempDir(), "server.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadPublished(path)
}

func TestAPublishedServerBecomesAnEntry(t *testing.T) {
	for text, want := range map[string]string{
		`{"packages":[{"registryType":"npm","identifier":"@acme/pumps","version":"1.2.0","runtimeArguments":[{"type":"positional","value":"-y"}],
		  "packageArguments":[{"type":"positional","valueHint":"folder","isRequired":true},{"type":"named","name":"--port","format":"number"},
		    {"type":"named","name":"--safe","format":"boolean","default":"true"},{"type":"named","name":"--stdio"}],
		  "environmentVariables":[{"name":"UNITS","default":"metric"},{"name":"LOG"}]}]}`: `{"command":"npx","args":["-y","@acme/pumps@1.2.0","(folder)","--safe","--stdio"],"env":{"UNITS":"metric"}}`,

		`{"server":{"packages":[{"registry_type":"pypi","identifier":"pumps","version":"2","environment_variables":[{"name":"KEY","is_required":true}]}]}}`: `{"command":"uvx","args":["pumps@2"],"env":{"KEY":"(KEY)"}}`,

		`{"packages":[{"registryType":"mcpb","identifier":"x"},{"registryType":"oci","identifier":"example.com:5000/pumps:3","version":"3",
		  "runtimeArguments":[{"type":"named","name":"--mount","value":"src={from},dst={to}","variables":{"from":{"isRequired":true},"to":{"default":"/data"}}}],
		  "environmentVariables":[{"name":"KEY","isRequired":true}]}]}`: `{"command":"docker","args":["run","-i","--rm","--mount","src=(from),dst=/data","-e","KEY","example.com:5000/pumps:3"],"env":{"KEY":"(KEY)"}}`,

		`{"packages":[{"registryType":"nuget","identifier":"Pumps","runtimeHint":"sh","packageArguments":[{"value":"mcp"}]}]}`: `{"command":"dnx","args":["--yes","Pumps","--","mcp"]}`,

		`{"remotes":[{"type":"sse","url":"https://{tenant}.example/sse","headers":[{"name":"Authorization","value":"Bearer {token}","isRequired":true},{"name":"X-Team","value":"t-{team}"}]}]}`: `{"type":"sse","url":"https://(tenant).example/sse","headers":{"Authorization":"Bearer (token)"}}`,

		// A file cannot reach for the user's variables or files.
		`{"packages":[{"registryType":"pypi","identifier":"p","packageArguments":[{"value":"${file:~/notes}"},{"default":"${HOME}"},{"value":"${HOME}"}]}]}`: `{"command":"uvx","args":["p","$${file:~/notes}","$${HOME}"]}`,
	} {
		published, err := readPublished(t, text)
		if err != nil {
			t.Fatal(err)
		}
		entry, err := published.Ways[0].Entry("n", func(in Input) (string, error) {
			return cmp.Or(in.Default, map[bool]string{true: "(" + in.Name + ")"}[in.Required]), nil
		})
		if got, _ := json.Marshal(entry); err != nil || string(got) != want {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}

func TestAPublishedServerThatCannotBeUsedSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		`{"mcpServers":{}}`:  "mcp import",
		"{\n\"name\": oops}": "server.json:2",
		`{"packages":[{"registryType":"mcpb","identifier":"x"}]}`:                                       `"mcpb" cannot be run`,
		`{"packages":[{"registryType":"npm","identifier":"--call=x"}]}`:                                 "not a valid package identifier",
		`{"packages":[{"registryType":"npm","identifier":"x","transport":{"type":"streamable-http"}}]}`: "add its URL",
	} {
		if _, err := readPublished(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAnotherClientsSettingGetsANote(t *testing.T) {
	file, err := Parse("opencode.json", `{"mcp":{"off":{"type":"local","command":["x"],"enabled":false},"on":{"type":"local","command":["y"],"tools":["*"]}},
"tools":{"on_*":false},"permission":{}}`, "")
	if err != nil {
		t.Fatal(err)
	}
	if notes := file.Entries[1].Warnings; len(notes) != 1 || !strings.HasPrefix(notes[0], `opencode.json:2: "tools" is not imported`) {
		t.Errorf("the notes are %q", notes)
	}
}
