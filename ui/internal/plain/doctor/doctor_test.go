package doctor

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/app/config"
	"github.com/triptych/triptych/ui/internal/app/hooks"
)

// A patient is healthy until a test changes it.
type patient struct {
	Subject
	t       *testing.T
	model   *providertest.Server
	secrets redact.Secrets
	servers []mcpconn.Server
	hooks   *hooks.File
}

// newPatient empties the environment, so that no key in it leads to a real endpoint.
func newPatient(t *testing.T, settings string, replies ...providertest.Reply) *patient {
	t.Helper()
	dirs := config.Dirs{Config: t.TempDir(), Data: t.TempDir(), Work: t.TempDir()}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); name != "" && !strings.EqualFold(name, "SystemRoot") {
			t.Setenv(name, "")
		}
	}
	write(t, dirs.SettingsFile(), "local_ports = []\n"+settings, 0o600)
	cfg, err := config.Load(dirs, new(config.Env), nil)
	if err != nil {
		t.Fatal(err)
	}
	p := &patient{t: t, model: providertest.New(t, replies...)}
	p.model.SetModels(provider.ModelInfo{ID: providertest.Model, Window: 32768, Tools: provider.Supported})
	p.Subject = Subject{
		Settings: cfg, Catalog: catalog.New(cfg, &p.secrets, func(err error) { t.Error(err) }),
		Model:    func() (provider.Provider, error) { return p.model.Client(), nil },
		Embedder: func() (Embedder, error) { return nil, nil },
		Hub:      func() (*mcpconn.Hub, error) { return mcptest.Hub(t, mcpconn.Options{}, p.servers...), nil },
		Hooks:    func() (*hooks.File, error) { return p.hooks, nil },
	}
	return p
}

func write(t *testing.T, path, text string, mode os.FileMode) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
	return path
}

// finds checks that the report has each finding, given as its verdict and some of its words, and no other failure.
func (p *patient) finds(findings ...string) (report string) {
	p.t.Helper()
	if sources := p.Catalog.Sources(); len(sources) > 0 {
		p.t.Fatalf("it would ask endpoints that the test did not start: %v", sources)
	}
	var out strings.Builder
	healthy := NewReport(&out, &p.secrets, "v1").Examine(p.t.Context(), p.Subject)
	report, failures := out.String(), 0
	for _, finding := range findings {
		verdict, words, _ := strings.Cut(finding, " ")
		found := false
		for line := range strings.Lines(report) {
			found = found || strings.HasPrefix(line, "  "+verdict+" ") && strings.Contains(line, words)
		}
		if !found {
			p.t.Errorf("no %q in:\n%s", finding, report)
		}
		if verdict == "FAIL" {
			failures++
		}
	}
	if strings.Count(report, "\n  FAIL ") != failures || healthy != (failures == 0) || healthy != strings.HasSuffix(report, "Nothing failed.\n") {
		p.t.Errorf("want %d failures, and healthy is %t:\n%s", failures, healthy, report)
	}
	return report
}

func TestWhatIsSaidOfAModelsWindowAndTools(t *testing.T) {
	for _, c := range []struct {
		settings string
		info     provider.ModelInfo
		want     string
	}{
		{"", provider.ModelInfo{Window: 8192}, "ok the window is 8192 tokens"},
		{"", provider.ModelInfo{Window: 8191}, "note only 8191 tokens"},
		{"", provider.ModelInfo{}, "note does not report its context window"},
		{"context_window = 16000", provider.ModelInfo{}, "ok the window is 16000 tokens"},
		{"context_window = 16000", provider.ModelInfo{Window: 9000}, "note is 16000, but the endpoint's window is 9000"},
		{"", provider.ModelInfo{}, "note does not report whether the model supports tools"},
		{"", provider.ModelInfo{Tools: provider.Unsupported}, "FAIL cannot call tools"},
	} {
		p := newPatient(t, c.settings)
		c.info.ID = providertest.Model
		p.model.SetModels(c.info)
		if p.finds(c.want); len(p.model.Requests()) > 0 {
			t.Error("the model was called without --call")
		}
	}
}

func TestATrialCallFailsOnlyWhereAChatWould(t *testing.T) {
	const printed = "note wrote its call as text"
	for why, c := range map[string]struct {
		reply       providertest.Reply
		noTextCalls bool
		want        string
	}{
		"a call":          {providertest.Calls(providertest.Call{Name: "get_time", Arguments: `{"city":"Oslo"}`}), false, "ok called a tool"},
		"printed as JSON": {providertest.Text(`<tool_call>{"name":"get_time","arguments":{"city":"Oslo"}}</tool_call>`), false, printed},
		"as Python":       {providertest.Text(`[get_time(city="Oslo")]`), false, printed},
		"as elements":     {providertest.Text("<function=functions.get_time><parameter=city>Oslo</parameter></function>"), false, printed},
		"not read":        {providertest.Text(`[get_time(city="Oslo")]`), true, "FAIL instead of calling"},
		"another tool":    {providertest.Text(`[clock(city="Oslo")]`), false, "FAIL instead of calling"},
		"only named":      {providertest.Text(`I cannot use "get_time".`), false, "FAIL instead of calling"},
		"a refusal":       {providertest.Fail(402, "no credit"), false, "FAIL no credit"},
	} {
		t.Run(why, func(t *testing.T) {
			p := newPatient(t, "", c.reply)
			p.Call, p.Agent.NoTextCalls = true, c.noTextCalls
			p.finds(c.want)
		})
	}
}

func TestOneFailureHidesNoOtherFinding(t *testing.T) {
	p := newPatient(t, "theme = 'absent'\n[keys]\nno_such_action = 'x'")
	p.Settings = new(*p.Settings) // The catalogue keeps its folder.
	p.Settings.Dirs.Data = write(t, filepath.Join(t.TempDir(), "a-file"), "", 0o600)
	p.Model = func() (provider.Provider, error) { return nil, nil }
	far := mcptest.New(t)
	p.servers = []mcpconn.Server{{Name: "gone", Command: "./absent"}, {Name: "idle", URL: far.URL, Disabled: true}, far.Server()}
	report := p.finds("FAIL absent", "FAIL [keys]", "FAIL chats cannot be saved", "FAIL no model is set", "FAIL gone: ", "note idle is off", "ok tools over http")
	if !strings.HasSuffix(report, "5 checks failed.\n") {
		t.Errorf("the count is wrong:\n%s", report)
	}
}

func TestKeysAreNamedButNeverShown(t *testing.T) {
	const key = "river-stone-4711"
	p := newPatient(t, "", providertest.Fail(401, "Bad key "+key))
	t.Setenv("B_KEY", key)
	p.secrets.Add(key)
	p.Call, p.KeyVariables = true, []string{"B_KEY", "A_KEY", "B_KEY"}
	if report := p.finds("ok keys are set in B_KEY\n", "FAIL Bad key [redacted]"); strings.Contains(report, key) {
		t.Errorf("the key shows:\n%s", report)
	}
}

func TestASettingsFileWithAKeyShouldBePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	for settings, want := range map[string]string{"api_key = 'k'": "note run chmod 600", "model = 'm'": "ok config.toml\n"} {
		p := newPatient(t, settings)
		p.Catalog = newPatient(t, "").Catalog // With that key, its own would ask OpenAI for models.
		p.finds("ok config.toml\n")
		if err := os.Chmod(p.Settings.Dirs.SettingsFile(), 0o644); err != nil {
			t.Fatal(err)
		}
		p.finds(want)
	}
}

func TestAHookFailsOnlyIfItsProgramSurelyCannotRun(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the hooks are written for sh")
	}
	const fine, broken = "ok has 1 hook", "FAIL a Stop hook cannot run"
	for command, want := range map[string]string{
		`"$CLAUDE_PROJECT_DIR"/guard.sh -v`: fine, "$CLAUDE_PROJECT_DIR/plain.txt": broken, "$CLAUDE_PROJECT_DIR/absent.sh": broken,
		"cd sub && ./absent.sh": fine, "A=/b run": fine, "${CLAUDE_PROJECT_DIR:-.}/guard.sh": fine,
	} {
		p := newPatient(t, "")
		write(t, filepath.Join(p.Settings.Dirs.Work, "guard.sh"), "", 0o700)
		write(t, filepath.Join(p.Settings.Dirs.Work, "plain.txt"), "", 0o600)
		p.hooks = &hooks.File{Path: "hooks.json", Hooks: []hooks.Hook{{Event: "Stop", Command: command}}}
		p.finds(want)
	}
}
