package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/triptych/triptych/mcpconn/serverlist"
	"github.com/triptych/triptych/session/batch"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/app/checks"
	"github.com/triptych/triptych/ui/internal/app/config"
	"github.com/triptych/triptych/ui/internal/widget/keys"
)

// manual returns the text of the README and of each page, by path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../../docs/*.md")
	reference, _ := filepath.Glob("../../docs/reference/*.md")
	pages := map[string]string{}
	for _, path := range slices.Concat(paths, reference, []string{"../../README.md"}) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return pages
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		eachCommand(child, visit)
	}
}

var (
	shellBlock  = regexp.MustCompile("(?s)```sh\n(.*?)```")
	indented    = regexp.MustCompile(`(?m)^    triptych .*`)
	inlineCall  = regexp.MustCompile("`(triptych( [^`]*)?)`")
	inlineFlag  = regexp.MustCompile("`--([a-z-]+)")
	sampleBlock = regexp.MustCompile("(?s)```(toml|jsonc|yaml)\n(.*?)```")
	// A call ends at a pipe, a redirection, a comment, or the bracket of its substitution.
	shellCall = regexp.MustCompile(`(?m)(?:^|[|(]|&&)\s*triptych((?: +(?:'[^']*'|"[^"]*"|[^ '"|&>#)\n])+)*)`)
)

// parseCall takes a command line as far as the program would before it acts. A
// mention in a sentence need not be whole.
func parseCall(line string, whole bool) error {
	words, err := shellquote.Split(line)
	if err != nil {
		return err
	}
	cmd, rest, err := rootCommand(newApp()).Find(words)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	if !whole && !cmd.HasSubCommands() {
		return nil
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

func TestTheCheckOfTheManualFindsMistakes(t *testing.T) {
	for _, line := range []string{"ask --modle m hi", "mcp lst", "sessions show", "batch p.yaml", "--max-tokens many"} {
		if parseCall(line, true) == nil {
			t.Errorf("%q passed", line)
		}
	}
}

func TestEveryCommandInTheManualAndTheHelpParses(t *testing.T) {
	scripts, calls := map[string]string{}, 0
	eachCommand(rootCommand(newApp()), func(cmd *cobra.Command) { scripts[cmd.CommandPath()+" --help"] = cmd.Example })
	check := func(where, line string, whole bool) {
		if calls++; parseCall(line, whole) != nil {
			t.Errorf("%s: triptych%s: %v", where, line, parseCall(line, whole))
		}
	}
	for path, text := range manual(t) {
		scripts[path] = strings.Join(indented.FindAllString(text, -1), "\n") + "\n"
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			scripts[path] += strings.ReplaceAll(block[1], "\\\n", "")
		}
		for _, mention := range inlineCall.FindAllStringSubmatch(text, -1) {
			if !strings.ContainsAny(mention[2], "…|") {
				check(path, strings.ReplaceAll(mention[2], "\n", " "), false)
			}
		}
	}
	for where, script := range scripts {
		for _, call := range shellCall.FindAllStringSubmatch(script, -1) {
			check(where, call[1], true)
		}
	}
	if calls < 100 {
		t.Errorf("only %d commands were found", calls)
	}
}

func TestEveryFlagThatTheManualNamesExists(t *testing.T) {
	known := []string{"help", "version", "enable-auto-tool-choice"} // the last is vLLM's
	eachCommand(rootCommand(newApp()), func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
	})
	for path, text := range manual(t) {
		for _, flag := range inlineFlag.FindAllStringSubmatch(text, -1) {
			if !slices.Contains(known, flag[1]) {
				t.Errorf("%s names --%s", path, flag[1])
			}
		}
	}
}

func TestEverySampleFileInTheManualLoads(t *testing.T) {
	samples := 0
	for path, text := range manual(t) {
		for _, block := range sampleBlock.FindAllStringSubmatch(text, -1) {
			samples++
			if err := loadSample(t.TempDir(), block[1], block[2]); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
	pipeline, err := batch.Load("../../docs/examples/pipeline.yaml", batch.Options{LookupEnv: sampleKeys})
	if err == nil {
		_, err = pipeline.RunFile(t.Context(), batch.Job{Input: "../../docs/examples/questions.csv", DryRun: true})
	}
	if err != nil || samples < 7 {
		t.Errorf("%d samples, and the example pipeline: %v", samples, err)
	}
}

func sampleKeys(name string) (string, bool) {
	if strings.HasSuffix(name, "_KEY") || strings.HasSuffix(name, "_TOKEN") {
		return "sample-key-0123", true
	}
	return "", false
}

func loadSample(folder, language, text string) error {
	path := filepath.Join(folder, "config."+language)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	var err error
	switch {
	case language == "jsonc":
		var list *serverlist.File
		if list, err = serverlist.Read(path, folder); err != nil {
			return err
		}
		for _, entry := range list.Entries {
			if problem := entry.Server(serverlist.Variables{Lookup: sampleKeys}).Problem; problem != nil {
				return fmt.Errorf("%s: %w", entry.Name, problem)
			}
		}
	case strings.Contains(text, "block_type"):
		_, err = batch.Load(path, batch.Options{LookupEnv: sampleKeys})
	case language == "yaml" && eval.IsSuite(path):
		_, err = eval.Read(path)
	case language == "yaml":
		_, err = checks.Read(path)
	case strings.Contains(text, "[colors]"):
		_, err = themes.Load(folder)
	default:
		var cfg *config.Config
		if cfg, err = config.Load(config.Dirs{Config: folder}, new(config.Env), nil); err == nil {
			_, err = keys.New(cfg.Keys)
		}
	}
	return err
}
