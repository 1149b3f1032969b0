package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func testDirs(t *testing.T, files map[string]string) Dirs {
	t.Helper()
	dirs := Dirs{Config: t.TempDir(), Data: t.TempDir(), Work: t.TempDir()}
	for _, name := range append(slices.Clone(endpointVariables), "NO_COLOR") {
		t.Setenv(name, "")
	}
	for name, text := range files {
		folder := dirs.Work
		if name == "config.toml" {
			folder = dirs.Config
		}
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dirs
}

func load(dirs Dirs, args ...string) (*Config, error) {
	set := pflag.NewFlagSet("test", pflag.ContinueOnError)
	flags := NewFlags(set)
	if err := set.Parse(args); err != nil {
		return nil, err
	}
	env, err := LoadEnv(dirs)
	if err != nil {
		return nil, err
	}
	return Load(dirs, env, flags)
}

func mustLoad(t *testing.T, dirs Dirs, args ...string) *Config {
	t.Helper()
	cfg, err := load(dirs, args...)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestEachLayerBeatsTheOneBelow(t *testing.T) {
	dirs := testDirs(t, map[string]string{"config.toml": `model = "file"`, ".env": "TRIPTYCH_MODEL=dotenv"})
	expect := func(want string, args ...string) {
		t.Helper()
		if got := mustLoad(t, dirs, args...).Model; got != want {
			t.Errorf("the model is %q, want %q", got, want)
		}
	}
	expect("file") // the .env is not trusted yet
	if err := mustLoad(t, dirs).Env.File.Trust(); err != nil {
		t.Fatal(err)
	}
	expect("dotenv")
	t.Setenv("TRIPTYCH_MODEL", "environment")
	expect("environment")
	expect("flag", "--model", "flag")
}

func TestProfiles(t *testing.T) {
	dirs := testDirs(t, map[string]string{"config.toml": `
api_key = "for-the-top"
date = true
deny = ["bash"]
[profiles.local]
api_base = "http://127.0.0.1:1/v1"
date = false
deny = ["dp-set"]
`})
	cfg := mustLoad(t, dirs, "--profile", "local", "--deny", "a, b")
	if cfg.Date || cfg.APIKey != "" || !slices.Equal(cfg.Deny, []string{"bash", "dp-set", "a", "b"}) {
		t.Errorf("date %v, key %q, deny %q", cfg.Date, cfg.APIKey, cfg.Deny)
	}
	if _, err := load(dirs, "--profile", "locl"); err == nil || !strings.Contains(err.Error(), `did you mean "local"`) {
		t.Errorf("got %v", err)
	}
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	const plain = "model = \"é\" # mine\ntemperature = 1\ntimeout = 5\n[keys]\ntrace.rerun = \"R\"\n\"global.zoom\" = [\"f3\"]\n"
	utf16 := "\xff\xfe"
	for _, r := range plain {
		utf16 += string([]byte{byte(r), 0})
	}
	for name, text := range map[string]string{
		"plain": plain, "bom": "\ufeff" + plain, "crlf": strings.ReplaceAll(plain, "\n", "\r\n"), "utf-16": utf16,
	} {
		cfg := mustLoad(t, testDirs(t, map[string]string{"config.toml": text}))
		keys := map[string][]string{"trace.rerun": {"R"}, "global.zoom": {"f3"}}
		if cfg.Model != "é" || *cfg.Temperature != 1 || cfg.Timeout != 5 || !reflect.DeepEqual(cfg.Keys, keys) {
			t.Errorf("%s: got %+v with keys %v", name, cfg.Settings, cfg.Keys)
		}
	}
}

func TestErrorsNameFileLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"\nmodle = 'x'":                      `config.toml:2: unknown setting "modle"; did you mean "model"?`,
		"\nmodel = “qwen”":                   "config.toml:2: a no-break space or a curly quote",
		"max-tokens = 1":                     `did you mean "max_tokens"?`,
		"[profiles.a]\n\ndates = true":       `config.toml:3: unknown setting "dates"; did you mean "date"?`,
		"[providers.a]\nsystem_prompt = 'x'": `config.toml:2: "system_prompt" is under [providers.a]`,
		"date = true\nmax_tokens = 'many'":   "config.toml:2: max_tokens must be a whole number",
		"allow = 'bash'":                     "config.toml:1: allow must be a list",
		"\n\napi_key = sk-secret":            "config.toml:3: ",
		"\nmax_iterations = 0":               "config.toml:2: max_iterations must be at least 1",
		"api = 'response'":                   `did you mean "responses"?`,
		"[keys]\nglobal.zoom = 3":            "config.toml:2: zoom must be a key",
		"[profiles.a]\nDeny = ['bash']":      `config.toml:2: unknown setting "Deny"; did you mean "deny"?`,
		"\n[profile.a]\nmodel = 'm'":         "config.toml:2: a profile's table is [profiles.NAME]",
		"[profiles]\nmodel = 'm'":            "config.toml:2: model needs a table with a name",
		"[profiles.a]\nprofile = 'b'":        `config.toml:2: "profile" is under [profiles.a]`,
		"\n[[providers]]":                    "config.toml:2: providers must be a table",
		"\nproviders.a = {bse_url = 'x'}":    `config.toml:2: unknown setting "bse_url"`,
		"[serve.keys]\nname = 'a'":           "config.toml:1: keys must be tables whose headers have double brackets",
		"[[serve.keys]]\nnme = 'a'":          `config.toml:2: unknown setting "nme"`,
		"\n[mcp_servers.a]":                  "config.toml:2: servers are listed in mcp.json",
		"yes = true":                         "config.toml:1: yes is only a flag",
		"listen = ':1'":                      "config.toml:1: listen belongs under [serve]",
		"allow = ['a', 1]":                   "config.toml:1: allow must be a list",
		"model = 2024-01-01":                 "config.toml:1: model must be text",
		"local_ports = [99999]":              "config.toml:1: local_ports takes ports",
		"api_key = '${sk-secret}'":           "config.toml:1: api_key is sent as it is written",
		"param = ['seed']":                   `config.toml: --param "seed" is not KEY=JSON`,
		"model = ollama/qwen3":               "config.toml:1: text needs quotes",
		"theme = fjord":                      "config.toml:1: text needs quotes",
		"date = True":                        "config.toml:1: text needs quotes around it, and a switch is true or false",
		"theme: dark":                        "config.toml:1: a setting is written name = value",
		"temperature = 0,5":                  "config.toml:1: a number is written like",
		"// mine":                            "config.toml:1: a comment starts with #",
		"system_prompt = \"a\nb\"":           "config.toml:1: a quote is not closed on its line",
		`mcp_config = "C:\Users\a"`:          "config.toml:1: a backslash between double quotes",
		`mcp_config = "C:\temp\new"`:         "config.toml:1: mcp_config has a backslash",
		"```toml\ndate = true\n```":          "config.toml:1: a Markdown fence",
		"# mine\rdate = true\r":              "config.toml:1: its lines end in a bare CR",
		"model = 'a'\nmodel = 'b'":           "config.toml:2: ",
	} {
		_, err := load(testDirs(t, map[string]string{"config.toml": text}))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sk-secret") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAUserIsTheSameHoweverAnAccentIsTyped(t *testing.T) {
	if user := mustLoad(t, testDirs(t, nil), "--user", "zoe\u0308").User; user != "zo\u00eb" {
		t.Errorf("user = %+q", user)
	}
}

func TestSlipsThatParseAreDoubted(t *testing.T) {
	for line, want := range map[string]string{
		"MY_KEY=“sk-secret”":           ".env:2: MY_KEY has a curly quote",
		"MY_KEY=sk-secret\u200b":       ".env:2: MY_KEY has a curly quote or an invisible space",
		"MY_KEY=sk-secret$X1":          ".env:2: MY_KEY has a $",
		`MY_KEY="${FIRST:-sk-secret}"`: ".env:2: MY_KEY has a $",
		"MY_KEY='sk-secret$X1'":        "",
		"MY_KEY=${FIRST} # costs $5":   "",
		"OTHER=“a”$B":                  "",
	} {
		got := strings.Join(mustLoad(t, testDirs(t, map[string]string{".env": "FIRST=1\n" + line})).Doubts([]string{"MY_KEY"}), "\n")
		if !strings.Contains(got, want) || want == "" && got != "" || strings.Contains(got, "sk-secret") {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	for flags, want := range map[string]string{
		"--reasoning-effort hihg": `did you mean "high"`, "--reasoning-effort xhigh": "",
		"--model olama/m": `did you mean "ollama"`, "--model ollama/m": "", "--model olama/m --api-base http://127.0.0.1:1": "",
	} {
		got := strings.Join(mustLoad(t, testDirs(t, nil), strings.Fields(flags)...).Doubts(nil), "")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", flags, got, want)
		}
	}
}

func TestValuesMeanWhatTheyDoInAFlag(t *testing.T) {
	dirs := testDirs(t, map[string]string{"config.toml": `
deny = ["a, b"]
mcp = ["run a,b"]
mcp_config = "team.json"
llama_server = "llama-server-vulkan"
[profiles.p]
mcp_ca_bundle = "~/ca.pem"
tools = []
[serve]
tls_key = "~/key.pem"
`})
	home, _ := os.UserHomeDir()
	cfg := mustLoad(t, dirs, "--profile", "p")
	got := []any{cfg.Deny, cfg.MCP, cfg.Tools, cfg.MCPConfig, cfg.LlamaServer, cfg.MCPCABundle, cfg.Serve.TLSKey, cfg.Serve.TLSCert}
	want := []any{[]string{"a", "b"}, []string{"run a,b"}, []string{}, filepath.Join(dirs.Config, "team.json"), "llama-server-vulkan", home + "/ca.pem", home + "/key.pem", ""}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUntrustedDotenvGivesKeysButNoAddresses(t *testing.T) {
	dirs := testDirs(t, map[string]string{".env": "PLANT_TOKEN=t\nPLANT_HOST=h\nWHERE=https://example.test\n"})
	env := mustLoad(t, dirs).Env
	if got := env.Get("PLANT_TOKEN") + env.Get("PLANT_HOST") + env.Get("WHERE"); got != "t" {
		t.Errorf("got %q", got)
	}
	if err := env.File.Trust(); err != nil {
		t.Fatal(err)
	}
	if got := mustLoad(t, dirs).Env.Get("PLANT_HOST"); got != "h" {
		t.Errorf("once trusted, got %q", got)
	}
	if err := os.WriteFile(filepath.Join(dirs.Work, ".env"), []byte("PLANT_HOST=other"), 0o600); err != nil {
		t.Fatal(err)
	}
	if env := mustLoad(t, dirs).Env; env.Get("PLANT_HOST") != "" || !env.File.Changed {
		t.Error("a changed file is still trusted")
	}
}

func TestSaveKeepsTheRestOfTheFile(t *testing.T) {
	dirs := testDirs(t, map[string]string{"config.toml": "# mine\nmodel = \"old\" # why\napi = 'chat'\n[profiles.a]\ntheme = \"x\"\n"})
	if err := dirs.Save(map[string]string{"model": "new", "theme": "it's", "api": ""}); err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile(dirs.SettingsFile())
	if want := "theme = \"it's\"\n# mine\nmodel = 'new' # why\n\n[profiles.a]\ntheme = \"x\"\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFilesThatFailToParseAreNeverOverwritten(t *testing.T) {
	for _, text := range []string{"{broken", `{"version":99,"data":{"new":"shape"}}`} {
		dirs := testDirs(t, map[string]string{"config.toml": text})
		saveErr := dirs.Save(map[string]string{"theme": "x"})
		if got, _ := os.ReadFile(dirs.SettingsFile()); saveErr == nil || string(got) != text {
			t.Errorf("%q became %q (%v)", text, got, saveErr)
		}
	}
}

func FuzzSettingsFile(f *testing.F) {
	f.Add("model = 'x'\n[profiles.a]\nallow = ['b']\n[keys]\na.b = ['c']\n[[serve.keys]]\nname = 'n'\n")
	f.Add("a.b = {c = 1}\n[providers]\nx = {heders = {}}")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := parseFile("config.toml", text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "config.toml") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		changed, _ := parsed.with("theme", "new")
		if again, err := parseFile("config.toml", changed); err == nil && again.tree["theme"] != "new" {
			t.Errorf("the theme was not saved in %q", changed)
		}
	})
}
