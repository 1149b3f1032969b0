// Package apikeys knows all of our model and backend keys, in use or not, so
// that they can be kept from logs and child processes. It is no API.
package apikeys

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/profiles"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/ui/internal/app/config"
)

// A Set is the keys and where they may stand.
type Set struct {
	// Variables names every variable that may hold a key.
	Variables []string
	Values    []string
}

// Gather adds the settings' keys to those in the given variables and those that were pasted.
func Gather(cfg *config.Config, variables, pasted []string) Set {
	s := Set{Variables: slices.Clone(variables), Values: append([]string{cfg.APIKey, cfg.Saved.APIKey}, pasted...)}
	for _, key := range cfg.Serve.Keys {
		s.Variables, s.Values = append(s.Variables, key.KeyEnv), append(s.Values, key.Key)
	}
	for _, name := range s.Variables {
		s.Values = append(s.Values, cfg.Env.Get(name))
	}
	for _, provider := range cfg.Providers {
		s.Values = append(s.Values, provider.APIKey)
	}
	s.Values = slices.DeleteFunc(s.Values, func(key string) bool { return key == "" })
	return s
}

// Scrub returns an environment without our keys, under whatever name they stand.
func (s Set) Scrub(environ []string) []string {
	const shortestKey = 8 // Local servers take "x" or "none" for a key.
	return slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return slices.Contains(s.Variables, name) || len(value) >= shortestKey && slices.Contains(s.Values, value)
	})
}

// VariableFor names the variable that holds the key for a model's URL. For an
// endpoint whose key is in none, it is one that no other provider's key is in.
func VariableFor(env *config.Env, address string) string {
	if parsed, err := url.Parse(address); err == nil {
		// Any server may be on a local provider's port.
		if profile, known := profiles.At(parsed); known && (!profile.Local || strings.HasPrefix(address, profile.BaseURL+"/")) {
			return profile.KeyVars[0]
		}
	}
	if base := env.Get("OPENAI_BASE_URL"); base != "" && strings.HasPrefix(address, strings.TrimSuffix(base, "/")+"/") {
		return "OPENAI_API_KEY"
	}
	return "API_KEY"
}

// NamesSecret reports whether value has text under a name like "password" or "token", at any depth.
func NamesSecret(value gjson.Result) bool {
	for name, member := range value.ForEach {
		if member.Type == gjson.String && redact.Sensitive(name.Str) || value.Type == gjson.JSON && NamesSecret(member) {
			return true
		}
	}
	return false
}
