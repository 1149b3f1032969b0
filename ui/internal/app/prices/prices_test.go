package prices

import (
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/ui/internal/app/config"
)

func TestTheListKnowsHostedModelsUnderTheirAliases(t *testing.T) {
	lookUp := Catalog(&config.Config{}, "")
	want := provider.Price{Input: 3, Output: 15, Cached: 0.3, CacheWrite: 3.75, Known: true, Listed: true}
	if got := lookUp("anthropic", "claude-sonnet-4-5"); got.Price != want {
		t.Errorf("got %+v, want %+v", got.Price, want)
	}
	if got := lookUp("openai", "gpt-4o-mini-2024-07-18"); got.Window != 128000 || got.Price.Input != 0.15 {
		t.Errorf("a dated name gives %+v", got)
	}
	for _, name := range []string{"", "ollama"} {
		if got := lookUp(name, "gpt-4o-mini"); got != (provider.ModelInfo{}) {
			t.Errorf("%q has OpenAI's figures: %+v", name, got)
		}
	}
}

func TestTheUsersFiguresComeFirst(t *testing.T) {
	cfg := &config.Config{Prices: map[string]config.Price{"openai/gpt-4o-mini": {Input: new(1.0), Output: new(2.0)}}}
	cfg.ContextWindow = 1 << 20
	want := provider.ModelInfo{Price: provider.Price{Input: 1, Output: 2, Cached: 1, CacheWrite: 1, Known: true}}
	if got := Catalog(cfg, "")("openai", "gpt-4o-mini"); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
