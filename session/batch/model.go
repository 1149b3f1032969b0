package batch

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/profiles"
)

// newModel reads a model's name as LiteLLM does: what is before the first slash
// names the provider, even with a base URL.
func newModel(name, base, key string, opts Options) (provider.Provider, error) {
	getenv := func(name string) string {
		value, _ := opts.LookupEnv(name)
		return value
	}
	prefix, model, prefixed := strings.Cut(name, "/")
	if !prefixed {
		if prefix, model = "openai", name; strings.HasPrefix(name, "claude") {
			prefix = "anthropic"
		}
	}
	if model == "" {
		return nil, errors.New("the model's name is missing after the slash")
	}
	config := provider.Config{
		Provider: prefix, Model: model, BaseURL: base, APIKey: key, Getenv: getenv, Secrets: opts.Secrets,
		MaxRetries: -1, // the block's pacer retries
	}
	profile, known := profiles.Lookup(prefix)
	if known {
		if config.Provider = profile.Name; base == "" && (profile.Name != "openai" || getenv("OPENAI_BASE_URL") == "") {
			config.BaseURL = getenv(strings.ToUpper(strings.TrimSuffix(prefix, "_chat")) + "_API_BASE") // LiteLLM's variable
		}
	}
	var opened provider.Provider
	var err error
	if opts.OpenModel != nil {
		opened, err = opts.OpenModel(config)
	} else if known {
		opened, err = provider.New(config)
	}
	if failure, ok := errors.AsType[*provider.Error](err); ok && failure.Kind == provider.ErrAuth && len(profile.KeyVars) > 0 {
		return nil, fmt.Errorf("%s; set %s or give api_key", failure.Message, profile.KeyVars[0])
	} else if err != nil {
		return nil, err
	} else if opened == nil {
		return nil, unknownProvider(prefix, name)
	}
	return opened, nil
}

func unknownProvider(prefix, model string) error {
	names := profiles.Names()
	return fmt.Errorf("%q is not a known provider%s", prefix, cmp.Or(suggest.Hint(prefix, names),
		fmt.Sprintf(" (they are %s); for any other compatible endpoint, write openai/%s and give api_base", strings.Join(names, ", "), model)))
}
