// Package storytest runs the real triptych binary as a user would, for the
// tests in ui/stories. It is no API.
//
// A story gets a throw-away home, then runs commands or drives the screen:
//
//	home := storytest.New(t)
//	home.Run("--version").Succeeds().Prints("triptych")
//
//	screen := home.Screen("--model", "m", "--api-base", llm.URL)
//	screen.See("Conversation").Say("hello").See("Hi there").Quit()
//
// Every check ends the test with what was printed or on screen. Every wait has
// a generous deadline, and whatever a story starts is ended with the test.
package storytest

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience is how long any wait lasts before it fails the test. It is long so
// that a busy machine fails nothing; a passing test never waits it out.
const Patience = 60 * time.Second

const module = "github.com/triptych/triptych"

// programs holds what this test run has built, by package.
var programs struct {
	dir    string
	builds sync.Map // of func() (string, error)
}

// Main runs the tests, unless -short is given, and removes the programs that they built. Call it from TestMain.
func Main(m *testing.M) int {
	// A story mostly waits, so several share a core. The command line is parsed later, and wins.
	const storiesPerCore = 3
	if err := flag.Set("test.parallel", strconv.Itoa(storiesPerCore*runtime.GOMAXPROCS(0))); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	if flag.Parse(); testing.Short() {
		fmt.Println("-short skips the stories")
		return 0
	}
	dir, err := os.MkdirTemp("", "triptych-stories-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = os.RemoveAll(dir) }()
	programs.dir = dir
	return m.Run()
}

// Binary returns the path of triptych: $TRIPTYCH_BIN if set, else this checkout's.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("TRIPTYCH_BIN"); path != "" {
		return path
	}
	return Build(t, "")
}

// Build compiles a main package of this module, such as "docs/examples/plant",
// once for the whole test run, and returns the program's path.
func Build(t testing.TB, dir string) string {
	t.Helper()
	if programs.dir == "" {
		t.Fatal("storytest: TestMain must call storytest.Main")
	}
	once, _ := programs.builds.LoadOrStore(dir, sync.OnceValues(func() (string, error) {
		pkg := filepath.ToSlash(filepath.Join(module, dir))
		path := filepath.Join(programs.dir, filepath.Base(pkg))
		if runtime.GOOS == "windows" {
			path += ".exe"
		}
		// Leaving out the debugger's tables halves the time to link.
		if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, pkg).CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s: %w\n%s", pkg, err, out)
		}
		return path, visitSources()
	}))
	path, err := once.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// visitSources lists the module's folders. The go command caches a test's result by
// what the test itself has opened, and would pass the stories of a program that has changed.
func visitSources() error {
	root, err := exec.Command("go", "list", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return fmt.Errorf("finding the module: %w", err)
	}
	return filepath.WalkDir(strings.TrimSpace(string(root)), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
}

// Home is one user's empty home and working folder.
type Home struct {
	Root      string            // $HOME
	Dir       string            // the working folder; relative names are in it
	ConfigDir string            // triptych's folder of settings
	DataDir   string            // triptych's folder of data, absent until triptych makes it
	Env       map[string]string // the whole environment of what is run; change it freely
	// CapMiB ends a program, and fails the test, once its resident memory has passed this. It needs Linux.
	CapMiB int
	// Slow lets a program run for five times the usual Patience before it must exit.
	Slow bool

	t testing.TB
}

// New makes a home whose only setting stops the search for local model servers.
func New(t testing.TB) *Home {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	config, data := filepath.Join(root, ".config"), filepath.Join(root, ".local", "share")
	h := &Home{
		Root:      root,
		Dir:       filepath.Join(root, "work"),
		ConfigDir: filepath.Join(config, "triptych"),
		DataDir:   filepath.Join(data, "triptych"),
		Env: map[string]string{
			"HOME": root, "TMPDIR": root, "XDG_CONFIG_HOME": config, "XDG_DATA_HOME": data,
			"PATH": os.Getenv("PATH"), "LANG": "C.UTF-8",
			"TERM": "xterm-256color", "COLORTERM": "truecolor",
		},
		t: t,
	}
	if runtime.GOOS == "windows" {
		h.Env["USERPROFILE"], h.Env["SystemRoot"] = root, os.Getenv("SystemRoot")
	}
	if err := os.Mkdir(h.Dir, 0o700); err != nil {
		t.Fatal(err)
	}
	h.Configure("")
	return h
}

// Configure replaces config.toml with `local_ports = []` and then settings.
// To name ports, Write the whole file.
func (h *Home) Configure(settings string) {
	h.t.Helper()
	h.Write(filepath.Join(h.ConfigDir, "config.toml"), "local_ports = []\n"+settings)
}

// Path makes a name absolute; a relative one is in the working folder.
func (h *Home) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(h.Dir, name)
}

// Write saves a file, making its folders, and returns its path.
func (h *Home) Write(name, content string) string {
	h.t.Helper()
	path := h.Path(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		h.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		h.t.Fatal(err)
	}
	return path
}

// Read returns a file, which must exist.
func (h *Home) Read(name string) string {
	h.t.Helper()
	content, err := os.ReadFile(h.Path(name))
	if err != nil {
		h.t.Fatal(err)
	}
	return string(content)
}

// Exists reports whether there is a file or folder of that name.
func (h *Home) Exists(name string) bool {
	_, err := os.Lstat(h.Path(name))
	return err == nil
}

// Command prepares any program to run in this home.
func (h *Home) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = h.Dir
	for name, value := range h.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// Until waits for a condition; what completes "gave up waiting until …".
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !eventually(holds) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
