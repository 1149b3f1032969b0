package catalog

import (
	"cmp"
	"context"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/profiles"
)

const (
	listTimeout  = 15 * time.Second
	guessTimeout = 2 * time.Second

	newerLlamaPort = 9931
)

// A Source is somewhere that may have models.
type Source struct {
	Name    string // as in a Choice
	Title   string
	Address string // without its secrets
	KeyVar  string // where its key comes from, if that is a variable
	// Guess marks a port on this machine at which nothing need be running.
	Guess bool
}

// Sources lists those that are set up, then the ports where a local server may
// be. No address comes twice.
func (c *Catalog) Sources() (sources []Source) {
	add := func(name string, guess bool) {
		source := Source{Name: name, Title: name, Guess: guess}
		client, err := c.Client(Choice{Source: name})
		if err == nil {
			at := client.Endpoint()
			source.Address, source.KeyVar = at.URL, at.KeyVar
			if profile, known := profiles.Lookup(cmp.Or(name, at.Provider)); known {
				source.Title = profile.Title
			}
			source.Title = cmp.Or(source.Title, hostOf(at.URL))
		} else if _, defined := c.table(name); !defined {
			return // it has no key; only a fault in the user's own table is worth showing
		}
		if !slices.ContainsFunc(sources, func(s Source) bool {
			return s.Name == name || s.Address != "" && s.Address == source.Address && (guess || s.Name == "")
		}) {
			sources = append(sources, source)
		}
	}
	if c.endpoint != (endpoint{}) || c.cfg.Env.Get("OPENAI_BASE_URL") != "" {
		add("", false)
	}
	if c.named.Source != "" && c.named.Source != Local {
		add(c.named.Source, false)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(c.cfg.Providers)), slices.Sorted(maps.Keys(c.read().Endpoints))) {
		add(canonical(name), false)
	}
	for _, profile := range profiles.Known() {
		if !profile.Local {
			add(profile.Name, false)
		}
	}
	for _, name := range c.localGuesses() {
		add(name, true)
	}
	return sources
}

// localGuesses names a source for each of local_ports.
func (c *Catalog) localGuesses() (names []string) {
	ports := c.cfg.LocalPorts
	if ports == nil {
		ports = []int{newerLlamaPort}
	}
	for _, profile := range profiles.Known() {
		if !profile.Local {
			continue
		}
		own, _ := url.Parse(profile.BaseURL) // from our own table
		port, _ := strconv.Atoi(own.Port())
		moved := c.address(profile.Name) != profile.BaseURL
		if moved || c.cfg.LocalPorts == nil || slices.Contains(ports, port) {
			names = append(names, profile.Name)
		}
		if !moved {
			ports = slices.DeleteFunc(slices.Clone(ports), func(p int) bool { return p == port })
		}
	}
	for _, port := range ports {
		names = append(names, net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	}
	return names
}

func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Host
	}
	return address
}

// Models asks a source for the models that one can chat with.
func (c *Catalog) Models(ctx context.Context, source Source) ([]provider.ModelInfo, error) {
	client, err := c.Client(Choice{Source: source.Name})
	if err != nil {
		return nil, err
	}
	timeout := listTimeout
	if source.Guess {
		timeout = guessTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	models, err := client.Models(ctx)
	return slices.DeleteFunc(models, func(model provider.ModelInfo) bool { return !chats(model.ID) }), err
}

// chats goes by the name, since lists do not say what a model is for.
func chats(id string) bool {
	id = strings.ToLower(id)
	return !slices.ContainsFunc([]string{"embed", "rerank", "whisper", "tts", "transcribe", "dall-e", "imagen", "gpt-image", "moderation",
		"audio", "realtime", "speech", "-live", "sora-", "veo-", "lyria-", "orpheus"},
		func(word string) bool { return strings.Contains(id, word) })
}
