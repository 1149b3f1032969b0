package catalog

import (
	"context"
	"errors"
	"strings"

	"github.com/triptych/triptych/provider"
)

// KeyOwner returns the provider whose keys alone start as key does, or "".
func KeyOwner(key string) string {
	for prefix, owner := range map[string]string{
		"sk-ant-": "anthropic", "sk-or-": "openrouter", "sk-proj-": "openai", "sk-svcacct-": "openai",
		"gsk_": "groq", "AIza": "gemini", "tgp_": "together",
	} {
		if strings.HasPrefix(key, prefix) {
			return owner
		}
	}
	return ""
}

// IsAddress reports whether pasted text is meant as an address, not as a key or a model.
func IsAddress(text string) bool {
	host, path, _ := strings.Cut(text, "/")
	return strings.Contains(text, "://") || isLoopbackPort(host) && (path == "" || path == "v1")
}

// AddKey tests a key at a known provider and saves it if it works.
func (c *Catalog) AddKey(ctx context.Context, source, key string) error {
	settings, err := c.locate(source)
	if err != nil {
		return err
	}
	if key == "" {
		return errors.New("paste the key first")
	}
	// A gateway in OPENAI_BASE_URL has no business with a key that is said to be OpenAI's.
	if source == "openai" && settings.BaseURL == "" && c.cfg.Env.Get("OPENAI_BASE_URL") != "" && resolve(settings).Provider != source {
		return errors.New("OPENAI_BASE_URL does not point to OpenAI; unset it, or connect to that address and give its key")
	}
	settings.APIKey = key
	return c.add(ctx, source, settings, resolve(settings).URL)
}

// AddAddress tests an endpoint, with a key if one is given and never with one
// from the environment, saves it if it works, and returns its source's name.
func (c *Catalog) AddAddress(ctx context.Context, address, key string) (source string, err error) {
	settings := provider.Config{BaseURL: address, APIKey: key}
	at := resolve(settings)
	source = hostOf(at.URL)
	if at.Provider != "" && c.address(at.Provider) == at.URL {
		source = at.Provider
	}
	err = c.add(ctx, source, settings, address)
	if bare := strings.TrimRight(address, "/"); errors.Is(err, provider.ErrNotFound) && !strings.Contains(bare, "/v1") {
		settings.BaseURL = bare + "/v1"
		if again := c.add(ctx, source, settings, settings.BaseURL); !errors.Is(again, provider.ErrNotFound) {
			err = again
		}
	}
	return source, err
}

func (c *Catalog) add(ctx context.Context, source string, settings provider.Config, address string) error {
	client, err := c.newClient(settings)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	if _, err := client.Models(ctx); err != nil {
		return err
	}
	return c.picks().Update(func(stored *picks) {
		if stored.Endpoints == nil {
			stored.Endpoints = map[string]pastedEndpoint{}
		}
		stored.Endpoints[source] = pastedEndpoint{address, settings.APIKey}
	})
}
