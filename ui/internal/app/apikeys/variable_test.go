package apikeys

import (
	"testing"

	"github.com/triptych/triptych/ui/internal/app/config"
)

func TestACopiedRequestNamesItsProvidersKey(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", "http://127.0.0.1:8000/v1")
	for address, want := range map[string]string{
		"https://api.together.ai/v1/chat/completions":        "TOGETHER_API_KEY",
		"https://api.together.xyz/v1/chat/completions":       "TOGETHER_API_KEY",
		"https://api.eu.mistral.ai/v1/chat/completions":      "MISTRAL_API_KEY",
		"https://plant.openai.azure.com/openai/v1/responses": "AZURE_OPENAI_API_KEY",
		"http://localhost:11434/v1/chat/completions":         "OLLAMA_API_KEY",
		"http://127.0.0.1:8000/v1/chat/completions":          "OPENAI_API_KEY",
		"https://api.openai.com.example/v1/responses":        "API_KEY",
	} {
		if got := VariableFor(new(config.Env), address); got != want {
			t.Errorf("%s takes %s, want %s", address, got, want)
		}
	}
}
