package catalog

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/ui/internal/app/config"
)

// A setup is config.toml, with ";" for a line break, the environment and the flags.
type setup struct{ file, env, flags string }

func (s setup) open(t *testing.T) *Catalog {
	t.Helper()
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		for _, ending := range []string{"_KEY", "_TOKEN", "_URL", "_BASE", "_HOST", "_ENDPOINT", "_MODEL", "_PROFILE"} {
			if strings.HasSuffix(name, ending) {
				t.Setenv(name, "")
			}
		}
	}
	for pair := range strings.FieldsSeq(s.env) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	dirs := config.Dirs{Config: t.TempDir(), Data: t.TempDir(), Work: t.TempDir()}
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := config.NewFlags(set)
	must(t, set.Parse(strings.Fields(s.flags)))
	must(t, os.WriteFile(dirs.SettingsFile(), []byte(strings.ReplaceAll(s.file, ";", "\n")), 0o600))
	env, err := config.LoadEnv(dirs)
	must(t, err)
	cfg, err := config.Load(dirs, env, flags)
	must(t, err)
	return New(cfg, new(redact.Secrets), func(err error) { t.Error(err) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// route tells which model would be asked where and with which key. It makes no request.
func route(c *Catalog, choice Choice) string {
	settings, err := c.settings(choice)
	if err != nil {
		return err.Error()
	}
	client, err := provider.New(settings)
	if err != nil {
		return err.Error()
	}
	at := client.Endpoint()
	return fmt.Sprint(client.Name(), " ", at.URL, " ", at.API, " ", cmp.Or(settings.APIKey, os.Getenv(at.KeyVar), "keyless"))
}

func TestAKeyGoesOnlyToItsEndpoint(t *testing.T) {
	const (
		openAI    = " https://api.openai.com/v1 responses "
		anthropic = " https://api.anthropic.com/v1 messages "
		x         = " https://x.test/v1 chat "
		y         = " https://y.test/v1 chat "
		fileAtX   = `model="m";api_base="https://x.test/v1";api_key="file"`
		work      = `[providers.work];base_url="https://x.test/v1";`
	)
	for name, c := range map[string]struct {
		setup
		typed, want string // what is typed after /model, if anything; the route
	}{
		"an OpenAI key alone":         {setup{env: "OPENAI_API_KEY=env"}, "", "gpt-4o-mini" + openAI + "env"},
		"another's key alone":         {setup{env: "GROQ_API_KEY=env"}, "", "none"},
		"a key in the file alone":     {setup{file: `api_key="file"`}, "", "gpt-4o-mini" + openAI + "file"},
		"the variable beats the file": {setup{`api_key="file"`, "OPENAI_API_KEY=env", ""}, "", "gpt-4o-mini" + openAI + "env"},
		"the flag beats both":         {setup{`api_key="file"`, "OPENAI_API_KEY=env", "--api-key flag"}, "", "gpt-4o-mini" + openAI + "flag"},
		"a prefix":                    {setup{`api_key="file"`, "OPENAI_API_KEY=env", "--model anthropic/m"}, "", "Anthropic needs a key"},
		"a prefix in the file":        {setup{file: `model="anthropic/m";api_key="file"`}, "", "m" + anthropic + "file"},
		"and then an address":         {setup{`model="anthropic/m";api_key="file"`, "", "--api-base https://x.test/v1"}, "", "anthropic/m" + x + "keyless"},

		"the file's endpoint":          {setup{fileAtX, "OPENAI_API_KEY=env", ""}, "", "m" + x + "file"},
		"moved by a flag":              {setup{fileAtX + `;api="messages"`, "", "--api-base https://y.test/v1"}, "", "m" + y + "keyless"},
		"moved by a variable":          {setup{fileAtX, "OPENAI_BASE_URL=https://y.test/v1", ""}, "", "m" + y + "keyless"},
		"left for a provider":          {setup{fileAtX, "ANTHROPIC_API_KEY=env", "--model-provider anthropic"}, "", "m" + anthropic + "env"},
		"left for a local one":         {setup{fileAtX, "", "--model ollama/q"}, "", "q http://localhost:11434/v1 chat keyless"},
		"a gateway's slashes":          {setup{fileAtX, "", "--model anthropic/m"}, "", "anthropic/m" + x + "file"},
		"a provider in the file":       {setup{`model_provider="anthropic"`, "ANTHROPIC_API_KEY=env", "--model m --api-base https://x.test/v1"}, "", "m" + x + "keyless"},
		"a provider moved":             {setup{"", "GROQ_API_KEY=env", "--model a/b --model-provider groq --api-base https://x.test/v1"}, "", "a/b" + x + "env"},
		"azure by its endpoint":        {setup{"", "AZURE_API_KEY=az OPENAI_API_KEY=env", "--model d --azure-endpoint https://r.test"}, "", "d https://r.test/openai/v1 responses az"},
		"azure by prefix":              {setup{"", "", "--model azure/d --azure-endpoint https://r.test --api-key flag"}, "", "d https://r.test/openai/v1 responses flag"},
		"azure's key, other resource":  {setup{`model="azure/d";azure_endpoint="https://r.test";api_key="file"`, "", "--azure-endpoint https://s.test"}, "", "d https://s.test/openai/v1 responses keyless"},
		"a misspelt provider":          {setup{work, "", "--model m --model-provider worc"}, "", `did you mean "work"`},
		"the user's own":               {setup{work + `api="messages";api_key="table"`, "OPENAI_API_KEY=env", "--model work/m"}, "", "m https://x.test/v1 messages table"},
		"own, with a variable":         {setup{work + `api_key="table";api_key_env="WORK_KEY"`, "WORK_KEY=own", "--model m --model-provider work"}, "", "m" + x + "own"},
		"own, with no key":             {setup{work, "OPENAI_API_KEY=env", "--model work/m"}, "", "m" + x + "keyless"},
		"own, with no address":         {setup{"[providers.work]", "", "--model work/m"}, "", "[providers.work]: it needs an address"},
		"own, with an unset header":    {setup{work + `headers={X-Team="${TEAM_TOKEN}"}`, "", "--model work/m"}, "", "TEAM_TOKEN is not set"},
		"a known one, changed":         {setup{`[providers.Ollama];base_url="https://x.test"`, "", "--model ollama/m"}, "", "m" + x + "keyless"},
		"a known one's table and var":  {setup{`[providers.groq];api_key="table"`, "GROQ_API_KEY=env", "--model groq/m"}, "", "chat env"},
		"a bare name stays":            {setup{"", "", "--model m --api-base https://x.test/v1 --api-key flag"}, "n", "n" + x + "flag"},
		"a switch leaves flags behind": {setup{"", "ANTHROPIC_API_KEY=env", "--model m --api-base https://x.test/v1 --api-key flag --api chat"}, "anthropic/n", "n" + anthropic + "env"},
		"a lent key stays":             {setup{"", "OPENAI_API_KEY=gateway", "--model m --api-base https://x.test/v1"}, "openai/n", "openai/n" + x + "gateway"},
		"a found server gets none":     {setup{env: "OPENAI_API_KEY=env"}, "127.0.0.1:9/n", "n http://127.0.0.1:9/v1 chat keyless"},
		"a provider with no key":       {setup{flags: "--model ollama/m"}, "groq/n", "set GROQ_API_KEY"},
		"a gateway in use":             {setup{"", "OPENROUTER_API_KEY=env", "--model openrouter/a/b"}, "deepseek/n", "deepseek/n https://openrouter.ai/api/v1 chat env"},
	} {
		t.Run(name, func(t *testing.T) {
			catalog, got := c.open(t), "none"
			choice, ok := catalog.Start()
			if c.typed != "" {
				choice = catalog.Parse(c.typed, choice.Source)
			}
			if ok {
				got = route(catalog, choice)
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestSources(t *testing.T) {
	for want, s := range map[string]setup{
		"ollama? llama.cpp? vllm? lmstudio? 127.0.0.1:9931?": {},
		"work anthropic ollama? 127.0.0.1:9?":                {`local_ports=[9,11434];[providers.work];base_url="https://x.test"`, "ANTHROPIC_API_KEY=k", ""},
		"-":                                                  {"local_ports=[]", "OPENAI_API_KEY=k OPENAI_BASE_URL=https://x.test/v1", ""},
		"- groq":                                             {"local_ports=[9]", "OPENAI_API_KEY=k GROQ_API_KEY=k", "--api-base http://127.0.0.1:9/v1"},
		"ollama?":                                            {"local_ports=[]", "OLLAMA_HOST=box.test", ""},
	} {
		var got []string
		for _, source := range s.open(t).Sources() {
			got = append(got, cmp.Or(source.Name, "-")+map[bool]string{true: "?"}[source.Guess])
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheLastPickGivesWayToSettings(t *testing.T) {
	for want, s := range map[Choice]setup{
		{"ollama", "picked"}: {env: "OPENAI_API_KEY=k"},
		{"", "m"}:            {file: `model="m"`},
		{}:                   {flags: "--api-base https://x.test/v1"},
	} {
		c := s.open(t)
		must(t, c.Remember(Choice{"ollama", "picked"}))
		if got, _ := c.Start(); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestOnlyChatModelsAreListed(t *testing.T) {
	for id, want := range map[string]bool{
		"gpt-6": true, "gemini-3-flash": true, "olive-7b": true, "gpt-audio-mini": false, "gpt-4o-realtime-preview": false, "gemini-live-2.5-flash": false, "whisper-1": false,
	} {
		if chats(id) != want {
			t.Errorf("%s: listed is %v", id, !want)
		}
	}
}
