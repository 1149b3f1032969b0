package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/profiles"
)

// Config is the settings in force, and where they came from.
type Config struct {
	Settings
	// Saved is what config.toml and its chosen profile say, before the environment and flags.
	Saved Settings

	Providers map[string]Provider
	Prices    map[string]Price // by model
	Serve     Serve
	Keys      map[string][]string // key bindings by action
	Profiles  []string            // their names

	Dirs Dirs
	Env  *Env

	sources map[string]source
}

// A source is the layer that gave a setting its value.
type source struct {
	name string // as an error calls it
	flag bool
}

// Load lays a profile, the environment and flags over config.toml. Flags may be nil.
func Load(dirs Dirs, env *Env, flags *Flags) (*Config, error) {
	saved, err := readFile(dirs.SettingsFile())
	if err != nil {
		return nil, err
	}
	c := &Config{
		Settings: saved.Settings, Providers: saved.Providers, Prices: saved.Prices, Serve: saved.Serve, Keys: saved.bindings,
		Profiles: slices.Sorted(maps.Keys(saved.Profiles)), Dirs: dirs, Env: env, sources: map[string]source{},
	}
	for _, f := range fields() {
		if _, set := saved.tree[f.key]; set {
			c.sources[f.key] = source{name: saved.place(f.key)}
		}
	}
	if err := c.applyProfile(saved, flags); err != nil {
		return nil, err
	}
	c.Saved = c.Settings
	for _, f := range fields() {
		if flags.given(f) {
			f.overlay(&c.Settings, &flags.values)
			c.sources[f.key] = source{name: "--" + f.flag, flag: true}
		} else if value := env.Get(f.env); value != "" {
			f.in(&c.Settings).SetString(value)
			c.sources[f.key] = source{name: f.env}
		}
	}
	c.User = norm.NFC.String(c.User) // an accent can be typed in two ways
	c.NoColor = c.NoColor || env.Get("NO_COLOR") != ""
	c.DebugTools, c.DebugLLM = c.DebugTools || c.Debug, c.DebugLLM || c.Debug

	if key, err := c.check(); err != nil {
		return nil, fmt.Errorf("%s %w", c.Source(key), err)
	}
	if _, err := c.RequestParams(); err != nil {
		if _, inFile := c.Saved.RequestParams(); inFile != nil {
			return nil, fmt.Errorf("%s: %w", saved.path, inFile)
		}
		return nil, err
	}
	return c, nil
}

func (c *Config) applyProfile(saved *file, flags *Flags) error {
	name := cmp.Or(c.Env.Get("TRIPTYCH_PROFILE"), c.Profile)
	if flags != nil && flags.set.Changed("profile") {
		name = flags.values.Profile
	}
	if name == "" {
		return nil
	}
	profile, found := saved.Profiles[name]
	if !found {
		known := c.Profiles
		if len(known) == 0 {
			return fmt.Errorf("there is no profile %q; add [profiles.%s] to %s", name, name, saved.path)
		}
		return fmt.Errorf("there is no profile %q in %s, only %s%s", name, saved.path, strings.Join(known, ", "), suggest.Hint(name, known))
	}
	set := saved.profileKeys(name)
	// The key at the top of the file is for the endpoint at the top of the file.
	if set["api_base"] || set["model_provider"] || set["azure_endpoint"] {
		c.APIKey, c.APIBase, c.ModelProvider, c.AzureEndpoint, c.API = "", "", "", "", ""
	}
	for _, f := range fields() {
		if set[f.key] {
			f.overlay(&c.Settings, &profile)
			c.sources[f.key] = source{name: saved.place("profiles", name, f.key)}
		}
	}
	return nil
}

// Efforts are the usual values of --reasoning-effort. An endpoint may know others.
var Efforts = slices.Concat(profiles.Efforts, []string{"off"})

// Doubts lists what is allowed in the settings but looks like a mistake.
func (c *Config) Doubts(keyVariables []string) []string {
	doubts := c.Env.Doubts(keyVariables)
	if hint := suggest.Hint(c.ReasoningEffort, Efforts); hint != "" && !slices.Contains(Efforts, c.ReasoningEffort) {
		doubts = append(doubts, fmt.Sprintf("%s is %q, which is sent as it is%s", c.Source("reasoning_effort"), c.ReasoningEffort, hint))
	}
	if hint := c.misspeltProvider(); hint != "" {
		doubts = append(doubts, fmt.Sprintf("%s names no provider, so %q is treated as an OpenAI model%s", c.Source("model"), c.Model, hint))
	}
	return doubts
}

// misspeltProvider returns a hint if the model's prefix is close to a provider's name, and no endpoint is set.
func (c *Config) misspeltProvider() string {
	prefix, _, prefixed := strings.Cut(c.Model, "/")
	names := append(slices.Sorted(maps.Keys(c.Providers)), "local")
	_, known := profiles.Lookup(prefix)
	if !prefixed || known || slices.Contains(names, prefix) || c.APIBase+c.ModelProvider+c.AzureEndpoint+c.Env.Get("OPENAI_BASE_URL") != "" {
		return ""
	}
	return suggest.Hint(prefix, append(names, profiles.Names()...))
}

// ChosenSilence is ReplySilence if the user set it, and else 0, for the models that need a longer default.
func (c *Config) ChosenSilence() time.Duration {
	if !c.IsSet("idle_timeout") {
		return 0
	}
	return c.ReplySilence()
}

// FromFlag reports whether the setting with this config.toml key was given as a flag.
func (c *Config) FromFlag(key string) bool { return c.sources[key].flag }

// IsSet reports whether a setting was given anywhere, and so is not its default.
func (c *Config) IsSet(key string) bool { return c.sources[key].name != "" }

// Source names where a setting's value came from: a flag, a variable, or a file and line.
func (c *Config) Source(key string) string { return cmp.Or(c.sources[key].name, key) }
