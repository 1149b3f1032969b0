package provider_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
)

func environment(pairs string) func(string) string {
	return func(name string) string {
		for pair := range strings.FieldsSeq(pairs) {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

func TestWhereAConfigLeads(t *testing.T) {
	type row struct {
		config    provider.Config
		env, want string // the model, provider, address, format and key's variable
	}
	cases(t, map[string]row{
		"openai":             {provider.Config{Model: "m"}, "OPENAI_API_KEY=k", "m openai https://api.openai.com/v1 responses OPENAI_API_KEY"},
		"a prefix":           {provider.Config{Model: "openrouter/a/b"}, "OPENAI_API_KEY=k OPENROUTER_API_KEY=k", "a/b openrouter https://openrouter.ai/api/v1 chat OPENROUTER_API_KEY"},
		"no key for a local": {provider.Config{Model: "ollama/m"}, "OPENAI_API_KEY=k", "m ollama http://localhost:11434/v1 chat"},
		"OLLAMA_HOST":        {provider.Config{Model: "ollama/m"}, "OLLAMA_HOST=box.test", "m ollama http://box.test:11434/v1 chat"},
		"as typed":           {provider.Config{Model: "ollama/m", BaseURL: "https://x.test/v1/"}, "OPENAI_API_KEY=k", "ollama/m https://x.test/v1 chat OPENAI_API_KEY"},
		"a gateway's name":   {provider.Config{Model: "anthropic/m"}, "OPENAI_BASE_URL=https://x.test/v1", "anthropic/m https://x.test/v1 chat"},
		"a known address":    {provider.Config{Model: "m", BaseURL: "https://api.groq.com/openai/v1/chat/completions"}, "GROQ_API_KEY=k", "m groq https://api.groq.com/openai/v1 chat GROQ_API_KEY"},
		"a look-alike":       {provider.Config{Model: "m", BaseURL: "https://api.groq.com.x.test/v1"}, "GROQ_API_KEY=k", "m https://api.groq.com.x.test/v1 chat"},
		"a moved provider":   {provider.Config{Model: "m", Provider: "anthropic", BaseURL: "https://x.test"}, "ANTHROPIC_API_KEY=k", "m anthropic https://x.test/v1 messages ANTHROPIC_API_KEY"},
		"openai, moved":      {provider.Config{Model: "m", Provider: "openai", BaseURL: "localhost:9/v1"}, "", "m http://localhost:9/v1 chat"},
		"azure's portal": {provider.Config{Model: "azure/dep"}, "AZURE_API_KEY=k AZURE_OPENAI_ENDPOINT=https://r.openai.azure.com/openai/deployments/dep/chat/completions?api-version=1",
			"dep azure https://r.openai.azure.com/openai/v1 responses AZURE_API_KEY"},
	}, func(t *testing.T, r row) {
		r.config.Getenv = environment(r.env)
		client := newClient(t, r.config)
		to := client.Endpoint()
		equal(t, "endpoint", strings.Fields(strings.Join([]string{client.Name(), to.Provider, to.URL, string(to.API), to.KeyVar}, " ")), strings.Fields(r.want))
	})
}

func TestABadConfigNamesItsFault(t *testing.T) {
	t.Parallel()
	for want, config := range map[string]provider.Config{
		"anthropic":         {Provider: "antropic"},
		"set GROQ_API_KEY":  {Model: "groq/m", Getenv: environment("OPENAI_API_KEY=k")},
		"--azure-endpoint":  {Provider: "azure"},
		"not an http:// or": {BaseURL: "example.test/v1"},
		"line break":        {APIKey: "a\nb"},
		"HTTP forbids":      {APIKey: "k", Headers: map[string]string{"X": "a\r\nb"}},
		"chat, responses o": {APIKey: "k", API: "soap"},
	} {
		if _, err := provider.New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheSDKAddsNothingFromTheEnvironment(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-of-the-process")
	t.Setenv("OPENAI_ORG_ID", "org")
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Custom: 1")
	server := providertest.New(t)
	chat(t, newClient(t, provider.Config{BaseURL: server.URL, Headers: map[string]string{"user-agent": "mine"}}), hello())
	header := server.Requests()[0].Header.Clone()
	header.Del("Content-Length")
	header.Del("Accept-Encoding")
	equal(t, "headers", header, http.Header{"Accept": {"text/event-stream, application/json"}, "Content-Type": {"application/json"}, "User-Agent": {"mine"}})
}

func TestEachServerTellsItsWindowItsOwnWay(t *testing.T) {
	type row struct {
		provider string
		routes   map[string]string
		tools    provider.Support
	}
	listing := func(members string) string { return `{"data":[{"id":"other"},{"id":"test-model",` + members + `}]}` }
	cases(t, map[string]row{
		"openrouter":            {"openrouter", map[string]string{"/v1/models": listing(`"context_length":4096,"supported_parameters":["seed"]`)}, provider.Unsupported},
		"groq":                  {"groq", map[string]string{"/v1/models": listing(`"context_window":4096`)}, 0},
		"mistral":               {"mistral", map[string]string{"/v1/models": listing(`"max_context_length":4096,"capabilities":{"function_calling":true}`)}, provider.Supported},
		"deepseek":              {"deepseek", map[string]string{"/v1/models": listing(`"context_window":4096`)}, 0},
		"an alias at anthropic": {"anthropic", map[string]string{"/v1/models": `{"data":[{"id":"test-model-2025"}]}`, "/v1/models/test-model": `{"max_input_tokens":4096}`}, 0},
		"a named instance": {"lmstudio", map[string]string{
			"/api/v1/models": `{"models":[{"key":"k","loaded_instances":[{"id":"k"},{"id":"test-model","config":{"context_length":4096}}]}]}`}, 0},
		"vllm":   {"", map[string]string{"/v1/models": listing(`"max_model_len":4096`)}, 0},
		"gemini": {"gemini", map[string]string{"/models/test-model": `{"inputTokenLimit":4096}`}, 0},
		"anthropic, on page two": {"anthropic", map[string]string{
			"/v1/models": `{"data":[{"id":"a"}],"has_more":true,"last_id":"a"}`, "/v1/models?after_id=a": listing(`"max_input_tokens":4096`)}, 0},
		"llama.cpp under any name": {"", map[string]string{
			"/v1/models": `{"data":[{"id":"x.gguf","owned_by":"llamacpp","meta":{"n_ctx":4096}}]}`, "/props": `{"chat_template_caps":{"supports_tools":true}}`}, provider.Supported},
		"ollama": {"ollama", map[string]string{
			"/api/ps": `{"models":[{"name":"test-model:latest","context_length":4096}]}`, "/api/show": `{"capabilities":["completion"]}`}, provider.Unsupported},
		"lm studio": {"lmstudio", map[string]string{"/api/v1/models": `{"models":[{"key":"test-model","loaded_instances":[{"config":{"context_length":4096}}]}]}`}, 0},
		"litellm":   {"", map[string]string{"/model/info": `{"data":[{"model_name":"test-model","model_info":{"max_input_tokens":4096}}]}`}, 0},
	}, func(t *testing.T, r row) {
		info, _ := newClient(t, provider.Config{Provider: r.provider, BaseURL: newSite(t, r.routes).URL + "/v1"}).Describe(t.Context())
		equal(t, "window", info.Window, 4096)
		equal(t, "tools", info.Tools, r.tools)
		equal(t, "has a limit of 128 tools", info.MaxTools == 128, r.provider != "anthropic")
	})
}

func TestOllamaCuttingThePromptIsNoticed(t *testing.T) {
	t.Parallel()
	site := newSite(t, map[string]string{
		"/v1/chat/completions": stream(delta(`"content":"ok"`), `{"choices":[],"usage":{"prompt_tokens":4000}}`, "[DONE]"),
		"/api/ps":              `{"models":[{"name":"test-model","context_length":4096}]}`,
	})
	client := newClient(t, provider.Config{Provider: "ollama", BaseURL: site.URL})
	equal(t, "notices", chat(t, client, provider.Request{Messages: []provider.Message{user(strings.Repeat("word ", 3000))}}).notices, nil)
	long := chat(t, client, provider.Request{Messages: []provider.Message{user(strings.Repeat("word ", 9000))}})
	contains(t, strings.Join(long.notices, ""), "4096", "OLLAMA_CONTEXT_LENGTH")
}

func TestModelsTestsTheKeyWhereTheListIsOpen(t *testing.T) {
	t.Parallel()
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/props" && r.Header.Get("Authorization") != "Bearer right" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = w.Write([]byte(`{"data":[{"id":"m","owned_by":"llamacpp"}]}`))
	})
	for _, name := range []string{"llama.cpp", ""} {
		_, err := newClient(t, provider.Config{Provider: name, BaseURL: address + "/v1", APIKey: "wrong"}).Models(t.Context())
		equal(t, "kind", failure(t, err).Kind, provider.ErrAuth)
		models, err := newClient(t, provider.Config{Provider: name, BaseURL: address + "/v1", APIKey: "right"}).Models(t.Context())
		if err != nil || len(models) != 1 {
			t.Errorf("got %v, %v", models, err)
		}
	}
}

func TestEmbeddingsKeepTheirOrder(t *testing.T) {
	t.Parallel()
	site := newSite(t, map[string]string{"/embeddings": `{"data":[{"index":1,"embedding":[2]},{"index":0,"embedding":[1]}]}`})
	client := newClient(t, provider.Config{BaseURL: site.URL})
	vectors, err := client.Embed(t.Context(), []string{"a", ""})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "vectors", vectors, [][]float32{{1}, {2}})
	_, err = client.Embed(t.Context(), []string{"a"})
	contains(t, failure(t, err).Error(), "is an embedding model")

	if vectors, err = providertest.New(t).Client().Embed(t.Context(), make([]string, 150)); err != nil || len(vectors) != 150 {
		t.Errorf("got %d vectors, %v", len(vectors), err)
	}
}

func TestAnEndpointThatWasDownIsAskedAgainAfterAReply(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	client := newClient(t, provider.Config{BaseURL: serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			panic(http.ErrAbortHandler)
		}
		_, _ = w.Write([]byte(`{"data":[{"id":"test-model","max_model_len":4096}],"choices":[{"message":{"content":"ok"}}]}`))
	})})
	before, _ := client.Describe(t.Context())
	up.Store(true)
	chat(t, client, hello())
	after, _ := client.Describe(t.Context())
	equal(t, "windows", []int{before.Window, after.Window}, []int{0, 4096})
}
