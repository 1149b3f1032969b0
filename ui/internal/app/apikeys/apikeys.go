// Package apikeys knows all of our model and backend keys, in use or not, so
// that they can be kept from logs and child processes. It is no API.
package apikeys

import (
	"slices"
	"strings"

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
