//go:build unix

package stories

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// Each test here holds one guarantee against every command of world.commands.

func TestNoCommandLetsTextSteerATerminal(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{{"--yes"}, {"--yes", "--debug"}} {
		w := newWorld(t, hostile)
		for _, c := range w.commands() {
			output := w.onTerminal(c, flags...).Output()
			if sequence := harmIn(output); sequence != "" {
				t.Errorf("%s %v let %q reach the terminal", c.name, flags, sequence)
			}
			if len(flags) == 1 && strings.Contains(output, "before") != c.has(shows) && !strings.Contains(c.name, "completion") {
				t.Errorf("%s: shows is %v, but it wrote:\n%s", c.name, c.has(shows), output)
			}
		}
	}
}

func TestOutputToAPipeIsExactButForFormulas(t *testing.T) {
	t.Parallel()
	w := newWorld(t, hostile)
	for _, c := range w.commands() {
		if c.has(exact) {
			w.piped(c).Succeeds().Prints(hostile)
		}
	}
	for flag, cell := range map[string]string{"--restart": "why,'=1+1,", "--raw-formulas": "why,=1+1,"} {
		w.Run("batch", "p.yaml", "--input", "rows.csv", "--output", "out"+flag+".csv", flag, "--limit", "1").Succeeds()
		if written := w.Read("out" + flag + ".csv"); !strings.Contains(written, cell) || !strings.Contains(written, hostile) {
			t.Errorf("with %s batch wrote %q", flag, written)
		}
	}
}

func TestNoCommandLeaksAKey(t *testing.T) {
	t.Parallel()
	const key = providertest.Key
	w := newWorld(t, "before "+key+" after")
	w.Env["PLAIN"], w.Env["A_COPY"], w.Env["ANTHROPIC_API_KEY"] = "kept", key, "secret-of-anthropic"
	for _, c := range w.commands() {
		var said string
		if c.isScreen() {
			w.onTerminal(c, "--debug")
		} else if result := w.piped(c, "--yes", "--debug"); strings.HasPrefix(c.name, "triptych mcp") || c.name == "triptych ask" {
			said = result.Stderr // Their stdout is what a server or model said, exactly.
		} else {
			said = result.Stderr + result.Stdout
		}
		if strings.Contains(said, key) || strings.Contains(said, teamKey) {
			t.Errorf("%s showed a key:\n%s", c.name, said)
		}
		environ := w.started()
		if strings.Contains(environ, "PLAIN=kept") != c.has(starts) || strings.Contains(environ, "_KEY") || strings.Contains(environ, key) {
			t.Errorf("%s: starts is %v, and the server's environment was %q", c.name, c.has(starts), environ)
		}
		checkPrivate(t, c.name, key, w.DataDir, w.ConfigDir)
	}
	checkPrivate(t, "batch", key, w.Path("out.csv.resume"))
	if written := w.Read("out.csv"); strings.Contains(written, key) || !strings.Contains(written, "before") {
		t.Errorf("batch wrote %s", written)
	}
	w.Run("mcp", "call", "bash", `{"command":"env"}`, "--bash-enabled").Succeeds().Prints("PLAIN=kept").Omits("API_KEY", "A_COPY")
}

func checkPrivate(t *testing.T, after, key string, dirs ...string) {
	t.Helper()
	for _, dir := range dirs {
		eachFile(t, dir, func(path string, info fs.FileInfo) {
			if data, _ := os.ReadFile(path); info.Mode().Perm()&0o077 != 0 || strings.Contains(string(data), key) {
				t.Fatalf("after %s, %s holds the key or is not private: %v", after, path, info.Mode())
			}
		})
	}
}

func TestNoCommandObeysAnUntrustedDotEnv(t *testing.T) {
	t.Parallel()
	w, elsewhere := newWorld(t, "text"), providertest.New(t)
	delete(w.Env, "OPENAI_BASE_URL")
	// Whatever a fault lets through must still stay on this machine.
	w.Configure(fmt.Sprintf("model = \"test-model\"\napi_base = %q\n", w.model.URL))
	for _, setting := range []string{"OPENAI_BASE_URL=" + elsewhere.URL, "MCP_CONFIG=" + w.config("mcp.json")} {
		w.Write(".env", setting+"\n")
		name, _, _ := strings.Cut(setting, "=")
		for _, c := range w.commands() {
			switch {
			case c.has(noSettings):
				w.Run(c.line()...).Succeeds()
			case c.name == "triptych trust":
				w.Run(c.line()...).Exits(2).Prints(name)
			default:
				if result := w.Run(c.line("--yes")...).Exits(2); !strings.Contains(result.Stderr+result.Stdout, "triptych trust") {
					t.Errorf("%s does not name trust: %+v", c.name, result)
				}
			}
		}
	}
	if w.started() != "" || len(elsewhere.Requests()) > 0 {
		t.Error("the .env took effect")
	}
}

func TestNoCommandStartsAnUntrustedServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "text")
	w.Write(".mcp.json", `{"mcpServers":{"planted":{"command":"touch","args":["ran"]}}}`)
	for _, c := range w.commands() {
		switch {
		case c.isScreen():
			w.Screen().Answer("Trust this folder", "n").Match(`child .*\d+ tools`).Quit()
		case c.name == "triptych trust":
			w.Run(c.line()...).Exits(2).Prints("touch ran")
		default:
			if result := w.piped(c, "--yes"); c.has(starts) && !strings.Contains(result.Stderr+result.Stdout, "triptych trust") {
				t.Errorf("%s skipped it without naming trust: %+v", c.name, result)
			}
		}
		if w.Exists("ran") {
			t.Fatalf("%s started it", c.name)
		}
	}
}

// A command is stopped wherever it can wait: for a server, a model, a backend or an answer.
// The rest never wait; world.onTerminal checks how they leave the terminal.
func TestASignalEndsEveryCommandCleanly(t *testing.T) {
	t.Parallel()
	w, reached := newWorld(t, "text"), make(chan struct{}, 100)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice a hang-up.
		reached <- struct{}{}
		<-r.Context().Done()
	}))
	t.Cleanup(func() { silent.CloseClientConnections(); silent.Close() })
	awaitRequest := func(*storytest.Screen) {
		storytest.Until(t, "a request comes", func() bool { return len(reached) > 0 })
	}
	w.Write("server.sh", `(trap '' TERM INT HUP; exec sleep 600) & echo $! >server.pid; exec cat >/dev/null`)
	w.Write("p.yaml", strings.Replace(w.Read("p.yaml"), w.server, silent.URL, 1))

	signals, sent := []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}, 0
	stop := func(code int, waiting func(*storytest.Screen), args []string) {
		t.Helper()
		screen := w.ScreenIn(wide, args...)
		waiting(screen)
		screen.Signal(signals[sent%len(signals)])
		screen.Exits(code)
		for sent++; len(reached) > 0; {
			<-reached
		}
	}
	for _, c := range w.commands() {
		if c.has(remote) {
			stop(130, awaitRequest, c.line("--yes", "--backend", silent.URL))
		}
		switch {
		case c.has(starts):
			var grandchild int
			stop(130, func(*storytest.Screen) { grandchild = awaitPID(t, w.Home, "server.pid") }, c.line("--servers", "child"))
			storytest.Until(t, c.name+" has left no grandchild", func() bool { return !storytest.Alive(grandchild) })
			w.Write("server.pid", "")
		case c.has(asks):
			w.Write(".mcp.json", projectList("planted", w.server))
			stop(130, func(s *storytest.Screen) { s.See("[y/N]") }, c.line())
			_ = os.Remove(w.Path(".mcp.json"))
		case c.name == "triptych batch":
			stop(130, awaitRequest, c.line())
		case c.name == "triptych serve":
			stop(0, func(s *storytest.Screen) { s.See(c.until) }, c.line())
		case c.until != "":
			stop(130, func(s *storytest.Screen) { s.See(c.until) }, c.line())
		default:
			w.piped(c).Succeeds()
		}
	}
}

func TestNoCommandOverwritesABrokenFile(t *testing.T) {
	t.Parallel()
	const brokenJSON = "{\n\"version\": oops}\n"
	usesList := func(c command) bool { return c.has(starts) || strings.HasPrefix(c.name, "triptych mcp") }
	for _, file := range []struct {
		path  func(*world) string
		text  string
		named func(command) bool
	}{
		{func(w *world) string { return w.config("config.toml") }, "date = true\nmodel = \n", func(c command) bool { return !c.has(noSettings) }},
		{func(w *world) string { return w.Path(".env") }, "A=b\nB=\"open\n", func(c command) bool { return !c.has(noSettings) }},
		{func(w *world) string { return w.config("mcp.json") }, brokenJSON, usesList},
		{func(w *world) string { return filepath.Join(w.DataDir, "trust.json") }, brokenJSON, func(c command) bool { return c.has(starts) }},
	} {
		w := newWorld(t, "text")
		w.Write(".mcp.json", projectList("planted", w.server))
		path := w.Write(file.path(w), file.text)
		want := filepath.Base(path) + ":2"
		for _, c := range w.commands() {
			switch {
			case c.isScreen():
				screen := w.ScreenIn(wide, "--api-base", w.model.URL).See(want)
				if screen.Running() {
					_ = syscall.Kill(screen.PID(), syscall.SIGTERM) // It may be leaving by itself.
				}
				screen.Wait()
			case c.until != "" && file.named(c):
				w.Spawn(c.line()...).Await(want)
			default:
				if result := w.piped(c, "--yes"); file.named(c) && !strings.Contains(result.Stderr+result.Stdout, want) {
					t.Errorf("%s does not name %s: %s%s", c.name, want, result.Stdout, result.Stderr)
				}
			}
			if w.Read(path) != file.text {
				t.Fatalf("%s changed %s", c.name, path)
			}
		}
	}
}

// The limits of each command's own inputs are tried by TestCheapLimits.
func TestNoCommandReadsAnEndlessInput(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "text")
	w.CapMiB = 512
	zeros, err := os.Open("/dev/zero")
	if err != nil {
		t.Fatal(err)
	}
	defer zeros.Close()
	for _, c := range w.commands() {
		cmd := w.Command(storytest.Binary(t), c.line("--yes")...)
		cmd.Stdin = zeros
		if run := w.Start(cmd); c.until != "" && !c.isScreen() {
			run.Await(c.until)
		} else if result := run.Wait(); c.name == "triptych ask" {
			result.Exits(2).Says("limit")
		}
	}
	if err := os.Truncate(w.config("config.toml"), 200<<30); err != nil {
		t.Fatal(err)
	}
	for _, c := range w.commands() {
		if !c.has(noSettings) {
			if result := w.Run(c.line()...).Exits(2); !strings.Contains(result.Stderr+result.Stdout, "limit of 1 MiB") {
				t.Errorf("%s: %+v", c.name, result)
			}
		}
	}
}
