package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// execute runs a command line in this process, and returns what it prints.
func execute(t *testing.T, line string) (string, error) {
	t.Helper()
	a := newApp()
	defer a.close()
	var out strings.Builder
	a.stdout, a.stderr = &out, new(strings.Builder)
	root := rootCommand(a)
	root.SetArgs(strings.Split(line, " "))
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}

func emptyHome(t *testing.T) (settings string) {
	t.Helper()
	home := t.TempDir()
	t.Chdir(home)
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("XDG_DATA_HOME", home)
	for _, name := range []string{"TRIPTYCH_PROFILE", "TRIPTYCH_BASE_URL"} {
		t.Setenv(name, "")
	}
	return filepath.Join(home, "triptych")
}

func TestSlipsOnTheCommandLineAreBadUsageInPlainWords(t *testing.T) {
	emptyHome(t)
	for line, want := range map[string]string{
		"ask -model m":                         "unknown flag: -model; did you mean --model?",
		"ask -m m":                             "did you mean --model?",
		"ask --base-url u":                     "did you mean --api-base?",
		"ask -o file":                          "unknown flag: -o; see `triptych ask --help`",
		"ask --timeout 30s":                    `--timeout takes a number of seconds, not "30s"`,
		"sessions list --limit -1":             "--limit takes a whole number from 0 up",
		"version":                              "did you mean --version?",
		"chat":                                 "`triptych` alone opens the chat",
		"help mcp cal":                         `did you mean "call"?`,
		"mcp":                                  "mcp needs a command: add, call",
		"sessions show":                        "ID is missing\nUsage: triptych sessions show ID",
		"knowledge add manuals":                "PATH is missing",
		"data delete":                          "NAME is missing",
		"mcp add":                              "ENDPOINT is missing",
		"memory ls all":                        `"all" is one argument too many`,
		`mcp call t {"a": 1}`:                  `"1}" is one argument too many; put quotes`,
		"batch p.yaml":                         "--input is missing",
		"batch p --input i --update --restart": "give only one of --restart and --update",
	} {
		_, err := execute(t, line)
		if exit, ok := errors.AsType[*exitError](err); !ok || exit.code != exitUsage || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestHelpExplainsTheFlagsThatItMentions(t *testing.T) {
	for line, want := range map[string]string{
		"data rm --help": "\n  --yes ", "help mcp import": "\n  --servers LIST", "mcp tools --help": "\n  --tools LIST",
		"batch --help": "\n  --timeout SECONDS", "completion zsh --help": "source <(triptych completion zsh)",
	} {
		if out, err := execute(t, line); err != nil || !strings.Contains(out, want) || strings.Contains(out, "--memory") {
			t.Errorf("%s: %v, and no %q in\n%s", line, err, want, out)
		}
	}
}

func TestCompletionOffersTheUsersOwnNames(t *testing.T) {
	settings := emptyHome(t)
	if err := errors.Join(
		os.Mkdir(settings, 0o700),
		os.WriteFile(filepath.Join(settings, "config.toml"), []byte("[profiles.review]"), 0o600),
		os.WriteFile("flows.csv", []byte("a,b\n1,2\n"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"mcp add plant ./plant", "data add flows flows.csv", "knowledge add manuals flows.csv"} {
		if _, err := execute(t, line); err != nil {
			t.Fatal(err)
		}
	}
	const files, noFiles = ":0\n", ":4\n"
	for line, want := range map[string]string{
		"--profile": "review\n" + noFiles, "ask --servers": "plant\n" + noFiles, "mcp remove": "plant\n" + noFiles,
		"--data": "flows\n" + noFiles, "knowledge rm": "manuals\n" + noFiles, "data add f --decimal": "point\ncomma\n" + noFiles,
		"ask": noFiles, "batch p --limit": noFiles, "data add flows": files, "mcp check a": files, "--mcp-config": files,
	} {
		if out, err := execute(t, "__complete "+line+" "); err != nil || out != want {
			t.Errorf("%s: got %q, %v; want %q", line, out, err, want)
		}
	}
}
