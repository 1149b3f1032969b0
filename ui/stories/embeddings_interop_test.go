//go:build interop

package stories

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// paraphrases pairs each passage with a question that has no word in common with any of them.
var paraphrases = [][2]string{
	{"Employees receive twenty-five vacation days annually.", "how much holiday do staff get"},
	{"Lubricate the fan bearings every spring.", "oiling schedule, ventilator"},
	{"Invoices must be settled within thirty calendar nights.", "when is payment due on a bill"},
	{"Canines are forbidden inside the cafeteria.", "may I bring my dog to lunch"},
	{"Reset forgotten passwords through the helpdesk portal.", "locked out, cannot log in"},
	{"Extinguishers hang beside each stairwell.", "what to grab if there is a fire"},
}

func findsParaphrases(t *testing.T, home *storytest.Home, flags ...string) {
	run := func(args ...string) *storytest.Result { return home.Run(append(args, flags...)...).Succeeds() }
	table := "rule\n"
	for i, pair := range paraphrases {
		home.Write(fmt.Sprintf("docs/%d.txt", i), pair[0])
		table += pair[0] + "\n"
		run("mcp", "call", "--memory", "memory.add", fmt.Sprintf(`{"content":%q}`, pair[0]))
	}
	// More tokens than the model takes must not hold up the rest.
	home.Write("docs/dense.txt", strings.Repeat("x;7=", 300))
	run("knowledge", "add", "kb", "docs").Says("embedded 7 passages")
	run("data", "add", "rules", home.Write("rules.csv", table)).Says("embedded 6 rows")
	for _, pair := range paraphrases {
		for tool, text := range map[string]string{"knowledge.search": "content", "memory.search": "content", "data.search": "row.rule"} {
			found := run("mcp", "call", "--memory", "--knowledge", "kb", "--data", "rules", tool, fmt.Sprintf(`{"query":%q}`, pair[1])).Omits(`"note"`)
			if best := gjson.Get(found.Stdout, "results.0."+text).Str; best != pair[0] {
				t.Errorf("%s for %q gave %q first", tool, pair[1], best)
			}
		}
	}
}

func TestRealEmbeddings(t *testing.T) {
	programs, model := peerVariable(t, "LLAMA_BIN"), peerVariable(t, "EMBEDDING_GGUF")
	home, address := storytest.New(t), deadAddress(t)
	server := home.Start(home.Command(filepath.Join(programs, "llama-server"), "-m", model, "--embeddings", "-t", "1",
		"--host", "127.0.0.1", "--port", address[strings.LastIndexByte(address, ':')+1:]))
	storytest.Until(t, "llama-server is ready", func() bool {
		response, err := http.Get(address + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	flags := []string{"--api-base", address + "/v1", "--embedding-model", "all-MiniLM-L6-v2"}

	t.Run("at an endpoint", func(t *testing.T) { findsParaphrases(t, home, flags...) })
	t.Run("words alone find none", func(t *testing.T) {
		for _, pair := range paraphrases {
			home.Run("mcp", "call", "--knowledge", "kb", "knowledge.search", fmt.Sprintf(`{"query":%q}`, pair[1])).PrintsExactly("{\"results\":[]}\n")
		}
	})
	t.Run("on a backend", func(t *testing.T) { findsParaphrases(t, startBackend(t, storytest.New(t), flags...).client(t)) })
	server.Signal(os.Kill)
	server.Wait()
	t.Run("with a local model in its place", func(t *testing.T) {
		home.Env["PATH"] = programs + string(os.PathListSeparator) + home.Env["PATH"]
		home.Run("mcp", "call", "--embedding-model", "local/"+model, "--knowledge", "kb", "knowledge.search", fmt.Sprintf(`{"query":%q,"top_k":1}`, paraphrases[0][1])).
			Succeeds().Prints(paraphrases[0][0], "changed from all-MiniLM-L6-v2")
	})
}
