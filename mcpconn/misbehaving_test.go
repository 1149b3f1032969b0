package mcpconn_test

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/base/httpclient"
)

func writeFile(t testing.TB, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantJournal(t *testing.T, path string, calls ...string) {
	t.Helper()
	if data, _ := os.ReadFile(path); !slices.Equal(strings.Fields(string(data)), calls) {
		t.Errorf("the server ran %q, want %q", data, calls)
	}
}

func TestALostCallFailsAtOnceAndIsNotRunTwice(t *testing.T) {
	overEach(t, func(t *testing.T, transport mcpconn.Transport) {
		journal := filepath.Join(t.TempDir(), "journal")
		hub := mcptest.Hub(t, mcpconn.Options{Timeout: time.Hour}, script{Journal: journal}.over(t, transport))
		tool, cause := "drop", "stream"
		if transport == mcpconn.TransportStdio {
			tool, cause = "crash", "exited 3: RuntimeError: out of cheese"
		}
		_, err := call(t, hub, tool, "")
		wantError(t, err, cause, "not sent again")
		mustCall(t, hub, "echo", "")
		wantJournal(t, journal, tool, "echo")
	})
}

func TestAStaleSessionIsMendedAndTheCallRunsOnce(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest} {
		journal := filepath.Join(t.TempDir(), "journal")
		far := newRemote(t, script{Journal: journal})
		far.forgot = status
		hub := mcptest.Hub(t, mcpconn.Options{}, far.entry(mcpconn.TransportHTTP))
		for range 3 {
			far.session.Add(1)
			var calls sync.WaitGroup
			for range 8 {
				calls.Go(func() {
					if _, err := call(t, hub, "echo", ""); err != nil {
						t.Error(err)
					}
				})
			}
			calls.Wait()
			awaitStatus(t, hub, func(s mcpconn.Status) bool { return !s.Listing })
		}
		wantJournal(t, journal, slices.Repeat([]string{"echo"}, 24)...)
	}
}

func TestADroppedStreamIsMendedWithNoCall(t *testing.T) {
	t.Parallel()
	far := newRemote(t, script{})
	hub := mcptest.Hub(t, mcpconn.Options{}, far.entry(mcpconn.TransportSSE))
	far.CloseClientConnections()
	awaitFrame(t, hub, mcpconn.FrameLog, "lost")
	awaitStatus(t, hub, func(s mcpconn.Status) bool { return s.State == mcpconn.StateReady && far.opened.Load() > 1 })
}

func TestNoiseIsShownAndSurvived(t *testing.T) {
	t.Parallel()
	hub := mcptest.Hub(t, mcpconn.Options{}, script{Noisy: true}.over(t, mcpconn.TransportStdio))
	mustCall(t, hub, "echo", "")
	for _, junk := range []string{"Listening on stdio", `"level":"info"`, "no line break"} {
		awaitFrame(t, hub, mcpconn.FrameJunk, junk)
	}
	if warnings := hub.Servers()[0].Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], `"Listening on stdio"`) {
		t.Errorf("warnings are %q", warnings)
	}
	awaitFrame(t, hub, mcpconn.FrameStderr, "warming up")
	awaitFrame(t, hub, mcpconn.FrameSent, `"initialize"`)
	if kept := len(hub.Frames(0)); kept > 5000 {
		t.Errorf("%d frames are kept", kept)
	}
}

func TestSloppyAnswers(t *testing.T) {
	overEach(t, func(t *testing.T, transport mcpconn.Transport) {
		hub := mcptest.Hub(t, mcpconn.Options{Timeout: patience}, script{}.over(t, transport))
		for line, want := range map[string]string{
			`{"jsonrpc":"2.0","id":"ID","result":{"content":["quoted id"]}}`:         "quoted id",
			`[{"jsonrpc":"2.0","id":ID,"result":{"content":["in a batch"]}}]`:        "in a batch",
			`{"id":ID,"error":null,"result":{"content":["null error"]}}`:             "null error",
			`{"jsonrpc":"2.0","id":ID,"result":{"structuredContent":{"x":NaN}}}`:     "not valid JSON",
			`{"jsonrpc":"2.0","id":ID,"error":"it broke"}`:                           "it broke",
			`{"jsonrpc":"2.0","id":ID,"error":{"code":1.5,"message":{"a":"odd"}}}`:   "odd",
			`{"jsonrpc":"2.0","id":ID,"result":null}`:                                "not a JSON object",
			`{"jsonrpc":"2.0","id":ID}`:                                              "no result",
			`{"jsonrpc":"2.0","id":ID,"error":{"code":7,"message":"no","data":[1]}}`: "no (error 7): [1]",
		} {
			result, err := call(t, hub, "say", fmt.Sprintf(`{"line":%q}`, line))
			if err == nil {
				wantText(t, result.Text(), want)
			} else {
				wantError(t, err, want)
			}
		}
	})
}

func TestARepeatingCursorEnds(t *testing.T) {
	t.Parallel()
	hub := mcptest.Hub(t, mcpconn.Options{}, script{Cursor: "repeat"}.over(t, mcpconn.TransportHTTP))
	if wantText(t, fmt.Sprint(hub.Servers()[0].Warnings), "came twice"); len(hub.Tools()) != 2 {
		t.Errorf("%d tools", len(hub.Tools()))
	}
}

func TestAHugeResult(t *testing.T) {
	overEach(t, func(t *testing.T, transport mcpconn.Transport) {
		size, small := 30_000_000, raceDetector || testing.Short() // The detector makes it a minute's work.
		if small {
			size = 1_000_000
		}
		hub := mcptest.Hub(t, mcpconn.Options{Timeout: time.Hour}, script{}.over(t, transport))
		if got := len(mustCall(t, hub, "big", fmt.Sprintf(`{"size":%d}`, size))); got != size {
			t.Errorf("got %d bytes", got)
		}
		if !small {
			_, err := call(t, hub, "big", `{"size":70000000}`)
			wantError(t, err, "64 MiB")
			mustCall(t, hub, "echo", "")
		}
	})
}

func TestAServerThatStopsReadingHoldsNoCallAndIsReplaced(t *testing.T) {
	waitsForAProcess(t)
	t.Parallel()
	hub := mcptest.Hub(t, mcpconn.Options{Timeout: 2 * time.Second}, script{}.over(t, mcpconn.TransportStdio))
	go func() { _, _ = call(t, hub, "deaf", "") }()
	awaitFrame(t, hub, mcpconn.FrameSent, "deaf")
	if _, err := call(t, hub, "echo", `{"a":"`+strings.Repeat("x", 1<<20)+`"}`); !errors.Is(err, mcpconn.ErrTimeout) {
		t.Fatalf("ended with %v", err)
	}
	awaitFrame(t, hub, mcpconn.FrameLog, "stopped answering")
	awaitStatus(t, hub, func(s mcpconn.Status) bool { return s.State == mcpconn.StateReady })
	mustCall(t, hub, "echo", "")
}

func TestAFailedStartSaysWhy(t *testing.T) {
	t.Parallel()
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, "<html>Welcome</html>")
		case "/away":
			http.Redirect(w, r, "http://localhost:1/mcp", http.StatusTemporaryRedirect)
		case "/moved":
			http.Redirect(w, r, "/moved/", http.StatusMovedPermanently)
		case "/locked":
			http.Error(w, "bad key "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		default:
			http.NotFound(w, r)
		}
	}))
	defer page.Close()
	self, _ := os.Executable()
	for want, entry := range map[string]mcpconn.Server{
		"exited 2":                   {Command: self, Args: []string{scriptFlag, "not JSON"}},
		"panic: invalid character":   {Command: self, Args: []string{scriptFlag, "not JSON"}},
		"not found as a file or in":  {Command: "triptych-no-such-program"},
		"folder /no/where does not":  {Command: self, Dir: "/no/where"},
		"address of an MCP endpoint": {URL: page.URL},
		"HTTP 404":                   {URL: page.URL + "/wrong"},
		"/moved/":                    {URL: page.URL + "/moved"},
		"another origin":             {URL: page.URL + "/away"},
		"check the Authorization":    {URL: page.URL + "/locked", Headers: map[string]string{"Authorization": "Bearer s3cret-token"}},
	} {
		_, err := mcpconn.Connect(t.Context(), entry, mcpconn.Options{})
		if wantError(t, err, want); strings.Contains(err.Error(), "s3cret") {
			t.Errorf("a key is in %v", err)
		}
	}
}

func TestCertificates(t *testing.T) {
	t.Parallel()
	secure := httptest.NewUnstartedServer(newRemote(t, script{}))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	bundle := writeFile(t, filepath.Join(t.TempDir(), "ca.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	entry := mcpconn.Server{Name: "test", URL: secure.URL + "/mcp"}
	_, err := mcpconn.Connect(t.Context(), entry, mcpconn.Options{})
	wantError(t, err, "--mcp-ca-bundle")
	for file, insecure := range map[string]bool{bundle: false, "": true} {
		client, err := httpclient.New(file, insecure)
		if err != nil {
			t.Fatal(err)
		}
		mustCall(t, mcptest.Hub(t, mcpconn.Options{HTTPClient: client}, entry), "echo", "")
	}
}

func TestWatchRestartsAndNamesTheChange(t *testing.T) {
	t.Parallel()
	for _, watched := range []string{".", "src/tools.json"} {
		dir := t.TempDir()
		source := writeFile(t, filepath.Join(dir, "src", "tools.json"), `[{"name":"kept"},{"name":"gone"},{"name":"edited"}]`)
		entry := script{ToolsFile: source}.over(t, mcpconn.TransportStdio)
		entry.Watch = []string{filepath.Join(dir, watched)}
		hub := mcptest.Hub(t, mcpconn.Options{}, entry)

		writeFile(t, source, "{ a syntax error")
		awaitFrame(t, hub, mcpconn.FrameLog, "tools.json changed")
		// As an editor saves: a new file takes the old one's place.
		if err := os.Rename(writeFile(t, source+".tmp", `[{"name":"kept"},{"name":"new"},{"name":"edited","description":"d"}]`), source); err != nil {
			t.Fatal(err)
		}
		change := awaitStatus(t, hub, func(s mcpconn.Status) bool { return s.State == mcpconn.StateReady && !s.Change.Time.IsZero() }).Change
		if got := fmt.Sprint(change.Added, change.Removed, change.Changed); got != "[new] [gone] [edited]" {
			t.Errorf("the change is %s", got)
		}
	}
}

func TestSwitchingOffAndOn(t *testing.T) {
	t.Parallel()
	hub := mcptest.Hub(t, mcpconn.Options{}, script{}.over(t, mcpconn.TransportStdio))
	before := mustCall(t, hub, "pids", "")
	hub.SetEnabled("test", false)
	_, err := call(t, hub, "echo", "")
	if wantError(t, err, "switched off"); len(hub.Tools()) > 0 {
		t.Error("its tools are still offered")
	}
	hub.SetEnabled("test", true)
	if mustCall(t, hub, "pids", "") == before {
		t.Error("it is the same process")
	}
}
