//go:build unix

package stories

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// An oldHome has the small files of a released format in its data folder, from testdata.
// The SQLite files and a batch's journal have fixtures in their own packages.
type oldHome struct {
	*storytest.Home
	model  *providertest.Server
	server string            // it refuses everyone, naming the token that it was given
	files  map[string]string // by path
}

// newOldHome fills in the paths and addresses, which differ from run to run, and then makes the given replacements.
func newOldHome(t *testing.T, format string, oldnew ...string) *oldHome {
	h := &oldHome{Home: storytest.New(t), files: map[string]string{}}
	h.model = providertest.New(t, callOf("echo", `{"message":"x"}`), relayResult())
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer access-of-last-time" {
			http.Error(w, "the stored token came", http.StatusTeapot)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(web.Close)
	h.server = web.URL
	h.Write("server.sh", "exec "+mcptest.Command(t))
	h.Write(".mcp.json", `{"mcpServers":{"plant":{"command":"sh","args":["server.sh"]}}}`)
	digest := sha256.Sum256([]byte(h.server))
	values := map[string]string{
		"WORK": h.Dir, "NOW": time.Now().UTC().Format(time.RFC3339), "SERVER": h.server, "SERVER_DIGEST": fmt.Sprintf("%x", digest[:16]),
		"MODEL": h.model.URL, "MODEL_HOST": strings.Split(h.model.URL, "/")[2],
	}
	root := filepath.Join("testdata", format)
	eachFile(t, root, func(path string, info fs.FileInfo) {
		if !info.IsDir() {
			path, _ = filepath.Abs(path)
			_, name, _ := strings.Cut(path, root)
			text := strings.NewReplacer(oldnew...).Replace(os.Expand(h.Read(path), func(name string) string { return values[name] }))
			h.files[h.Write(h.DataDir+name, text)] = text
		}
	})
	return h
}

func TestTheSmallFilesOfEveryReleasedFormatHold(t *testing.T) {
	t.Parallel()
	// That release kept wrong guesses as "no-effort" too, so only the other lesson is still used.
	h := newOldHome(t, "format1", `"no-effort=medium"`, `"no-effort=medium", "no-field=stream_options"`)
	// This needs the last model, its key, the folder's trust and the approval.
	h.Run("ask", "go").Succeeds().Prints("Result: ran echo")
	if request := h.model.Requests()[0]; request.Header.Get("Authorization") != "Bearer sk-pasted-0123456789" ||
		strings.Contains(string(request.Body), "stream_options") || !strings.Contains(string(request.Body), "effort") {
		t.Errorf("the key or the lesson was not used: %v %s", request.Header, request.Body)
	}
	h.Run("mcp", "tools", "--mcp", h.server).Says("the stored token came")

	screen := h.Screen().Match(`plant .*\d+ tools`).Press("up").See("> an earlier prompt")
	screen.Press("ctrl+c").Gone("> an earlier prompt").Say("/call echo").See("typed last time")
}

func TestTheSmallFilesOfANewerFormatAreLeftAlone(t *testing.T) {
	t.Parallel()
	const newer = " was written by a newer triptych"
	h := newOldHome(t, "format1", `"version": 1`, `"version": 2`, `"version":1`, `"version":2`)
	h.Run("trust", "--yes").Exits(2).Says("trust.json" + newer)
	if err := os.Remove(h.Path(".mcp.json")); err != nil {
		t.Fatal(err)
	}
	flags := append(h.model.Flags(), "--mcp", "plant=sh server.sh")
	h.Run(append(flags, "ask", "go")...).Says("models.json"+newer, "lessons.json"+newer, "approvals.json"+newer).Omits("ran echo")
	h.Run("mcp", "tools", "--mcp", h.server).Exits(1).Says(newer).Omits("the stored token came")
	h.Run("mcp", "logout", "web", "--mcp", "web="+h.server).Says(newer)

	model := providertest.New(t, callOf("echo", `{"message":"x"}`), relayResult())
	screen := h.Screen(append(model.Flags(), "--mcp", "plant=sh server.sh")...).Match(`plant .*\d+ tools`)
	screen.Say("go").Answer("a always", "a", "down", "enter").See("Result: ran echo").Say("/call echo").See("Call plant/echo").Lacks("typed last time")
	screen.Type("new").Press("enter").Gone("Call plant/echo").See(`"new"`).Signal(os.Interrupt)
	screen.Wait()
	for path, text := range h.files {
		if h.Read(path) != text {
			t.Errorf("%s was changed", path)
		}
	}
}

func TestAJournalOfANewerFormatIsLeftAlone(t *testing.T) {
	t.Parallel()
	const newer = "{\"triptych_batch\":2}\nsomething else"
	model := providertest.New(t)
	home := batchHome(t, model, 1)
	path := home.Write("out.jsonl.resume/journal", newer)
	for _, args := range [][]string{batchArgs(), batchArgs("--restart")} {
		if result := home.Run(args...).Says("journal", "version"); result.Code == 0 || home.Read(path) != newer || len(model.Requests()) > 0 {
			t.Errorf("%v exited %d and left %q", args, result.Code, home.Read(path))
		}
	}
}
