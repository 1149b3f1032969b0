// Package redact keeps keys and tokens out of logs, traces and errors.
//
// Give one [Secrets] to the options of the other packages, and use it on what
// your own program logs.
package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

const mask = "[redacted]"

// Secrets is a growing set of values to hide. The zero value is empty and
// ready, and a nil *Secrets hides only what header and parameter names give
// away. It is safe for concurrent use.
type Secrets struct {
	mu     sync.RWMutex
	values []string // longest first; replaced, never changed in place
}

// Add remembers values to hide, along with their JSON and URL spellings. Of
// "Bearer TOKEN" it remembers the token. Placeholders such as "none" or
// "ollama" are skipped: hiding a common word would damage ordinary text.
func (s *Secrets) Add(values ...string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	all := slices.Clone(s.values)
	for _, value := range values {
		_, value = splitScheme(strings.TrimSpace(value))
		if isPlaceholder(value) {
			continue
		}
		quoted, _ := json.Marshal(value) // a string always encodes
		all = append(all, value, string(quoted[1:len(quoted)-1]), url.QueryEscape(value))
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	s.values = slices.Compact(all)
}

func (s *Secrets) list() []string {
	if s == nil {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.values
}

// String returns text with every secret hidden.
func (s *Secrets) String(text string) string {
	for _, value := range s.list() {
		text = strings.ReplaceAll(text, value, mask)
	}
	return text
}

// Bytes returns data with every secret hidden. It never changes data, and
// returns data itself when there is nothing to hide.
func (s *Secrets) Bytes(data []byte) []byte {
	for _, value := range s.list() {
		if bytes.Contains(data, []byte(value)) {
			data = bytes.ReplaceAll(data, []byte(value), []byte(mask))
		}
	}
	return data
}

// Header returns a copy of header that hides the secrets and the values of
// fields whose names suggest a credential.
func (s *Secrets) Header(header http.Header) http.Header {
	hidden := header.Clone()
	for name, values := range hidden {
		for i, value := range values {
			if Sensitive(name) {
				scheme, _ := splitScheme(value)
				values[i] = scheme + mask
			} else {
				values[i] = s.String(value)
			}
		}
	}
	return hidden
}

// URL returns address without the secrets, its user information and the values
// of query parameters whose names suggest a credential.
func (s *Secrets) URL(address string) string {
	address, query, hasQuery := strings.Cut(address, "?")
	if scheme, rest, ok := strings.Cut(address, "://"); ok {
		authority, _, _ := strings.Cut(rest, "/")
		if at := strings.LastIndexByte(authority, '@'); at >= 0 {
			address = scheme + "://" + mask + rest[at:]
		}
	}
	if hasQuery {
		pairs := strings.Split(query, "&")
		for i, pair := range pairs {
			if name, _, ok := strings.Cut(pair, "="); ok && Sensitive(name) {
				pairs[i] = name + "=" + mask
			}
		}
		address += "?" + strings.Join(pairs, "&")
	}
	return s.String(address)
}

// Sensitive reports whether the name of a header, query parameter or
// environment variable suggests that its value is a credential.
func Sensitive(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' || r == '.' })
	for _, word := range words {
		switch word {
		case "auth", "authorization", "cookie", "sig", "signature", "pat", "jwt", "passwd", "credential", "credentials":
			return true
		}
		for _, ending := range [...]string{"key", "token", "secret", "password"} {
			if strings.HasSuffix(word, ending) {
				return true
			}
		}
	}
	return false
}

// splitScheme parts "Bearer x" into "Bearer " and "x".
func splitScheme(value string) (scheme, credential string) {
	if word, rest, ok := strings.Cut(value, " "); ok {
		switch strings.ToLower(word) {
		case "bearer", "basic", "token":
			return word + " ", strings.TrimSpace(rest)
		}
	}
	return "", value
}

func isPlaceholder(value string) bool {
	switch strings.ToLower(value) {
	case "empty", "dummy", "lm-studio", "lmstudio", "not-needed", "no-key", "anything", "placeholder", "redacted", mask:
		return true
	}
	shortWord := len(value) < 8 && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == ""
	return len(value) < 5 || shortWord
}
