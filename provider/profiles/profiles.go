// Package profiles is the table of known providers, and of how each departs
// from the plain form of its wire format. It is no API.
package profiles

import (
	"net/url"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/httpclient"
	"github.com/triptych/triptych/provider/schema"
)

// Efforts are the levels of reasoning, from the least thinking to the most.
var Efforts = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}

// A Profile describes a known provider.
type Profile struct {
	Name    string   // as in "name/model"
	Title   string   // as its makers write it
	BaseURL string   // empty where each customer has their own
	KeyVars []string // environment variables that may hold its key
	Local   bool     // it runs on the user's machine and needs no key

	API         string   // its wire format, as a provider.API
	aliases     []string // other spellings of Name, LiteLLM's among them
	otherHosts  []string // where it is served too, over HTTPS
	AddressVars []string // environment variables that may move it
	Dialect     Dialect
}

// A Dialect is how an endpoint departs from the plain form of its wire format.
// The zero value suits an unknown endpoint.
type Dialect struct {
	Effort   EffortStyle
	Echo     EchoStyle
	Schemas  schema.Dialect
	Describe DescribeStyle
	// BudgetField is the path of the field that limits thinking in the chat format, if there is one.
	BudgetField string

	CompletionTokens bool // the token limit is max_completion_tokens
	NoStreamOptions  bool
	StrictTurns      bool // nine-character call ids, and turns that alternate
	SignedCalls      bool // every tool call needs a thought signature
	SafeNames        bool // property names in schemas are letters, digits, _ . and -
	NoGIF            bool
	Progress         bool // it reports its reading of the prompt if asked with return_progress
	MinOutput        int  // the smallest token limit in the Responses format
	MaxCallID        int
}

// An EffortStyle is how an endpoint is told how hard to think.
type EffortStyle int

const (
	EffortObject   EffortStyle = iota // "reasoning": {"effort": …}
	EffortField                       // "reasoning_effort": …
	EffortDeepSeek                    // the field, and "thinking" to turn it off
	EffortTemplate                    // the field, and "chat_template_kwargs"
	EffortTogether                    // the field, and "reasoning" to turn it off
	EffortBudget                      // "thinking" with a budget of tokens
)

// An EchoStyle is how earlier reasoning goes back over Chat Completions.
type EchoStyle int

const (
	EchoAsReceived EchoStyle = iota
	EchoNever
	EchoAlways // "reasoning_content" on every assistant message, if need be empty
	EchoParts  // as a part of the content, if it came as one
)

// A DescribeStyle is where an endpoint tells about a model.
type DescribeStyle int

const (
	DescribeList DescribeStyle = iota // its model list, and wherever that points
	DescribeNothing
	DescribeAnthropic
	DescribeGemini
	DescribeOllama
	DescribeLlama
	DescribeLMStudio
	DescribeVLLM
)

// Known returns the providers that can be picked by name.
func Known() []Profile {
	openAI := Dialect{Effort: EffortField, Echo: EchoNever, Describe: DescribeNothing, CompletionTokens: true, MaxCallID: 40, MinOutput: 16}
	return []Profile{{
		Name: "openai", Title: "OpenAI", BaseURL: "https://api.openai.com/v1", API: "responses",
		KeyVars: []string{"OPENAI_API_KEY"}, AddressVars: []string{"OPENAI_BASE_URL"},
		Dialect: openAI,
	}, {
		Name: "azure", Title: "Azure OpenAI", API: "responses", aliases: []string{"azure_openai"},
		KeyVars: []string{"AZURE_OPENAI_API_KEY", "AZURE_API_KEY"}, AddressVars: []string{"AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"},
		Dialect: openAI,
	}, {
		Name: "anthropic", Title: "Anthropic", BaseURL: "https://api.anthropic.com/v1", API: "messages",
		KeyVars: []string{"ANTHROPIC_API_KEY"}, AddressVars: []string{"ANTHROPIC_BASE_URL"},
		Dialect: Dialect{Effort: EffortBudget, Echo: EchoNever, Describe: DescribeAnthropic, SafeNames: true},
	}, {
		Name: "gemini", Title: "Gemini", BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", API: "chat",
		KeyVars: []string{"GEMINI_API_KEY"},
		Dialect: Dialect{Effort: EffortField, Echo: EchoNever, Schemas: schema.Gemini, Describe: DescribeGemini, SignedCalls: true,
			BudgetField: "extra_body.google.thinking_config.thinking_budget"},
	}, {
		Name: "openrouter", Title: "OpenRouter", BaseURL: "https://openrouter.ai/api/v1", API: "chat",
		KeyVars: []string{"OPENROUTER_API_KEY"},
		Dialect: Dialect{BudgetField: "reasoning.max_tokens"},
	}, {
		Name: "deepseek", Title: "DeepSeek", BaseURL: "https://api.deepseek.com", API: "chat",
		KeyVars: []string{"DEEPSEEK_API_KEY"},
		Dialect: Dialect{Effort: EffortDeepSeek, Echo: EchoAlways},
	}, {
		Name: "groq", Title: "Groq", BaseURL: "https://api.groq.com/openai/v1", API: "chat",
		KeyVars: []string{"GROQ_API_KEY"},
		Dialect: Dialect{Effort: EffortField, Echo: EchoNever},
	}, {
		Name: "mistral", Title: "Mistral", BaseURL: "https://api.mistral.ai/v1", API: "chat",
		KeyVars: []string{"MISTRAL_API_KEY"}, otherHosts: []string{"api.eu.mistral.ai", "api.us.mistral.ai"},
		Dialect: Dialect{Effort: EffortField, Echo: EchoParts, NoStreamOptions: true, StrictTurns: true},
	}, {
		Name: "together", Title: "Together", BaseURL: "https://api.together.ai/v1", API: "chat", aliases: []string{"together_ai"},
		KeyVars: []string{"TOGETHER_API_KEY", "TOGETHERAI_API_KEY"}, otherHosts: []string{"api.together.xyz", "api-inference.together.ai"},
		Dialect: Dialect{Effort: EffortTogether},
	}, {
		Name: "ollama", Title: "Ollama", BaseURL: "http://localhost:11434/v1", API: "chat", Local: true, aliases: []string{"ollama_chat"},
		KeyVars: []string{"OLLAMA_API_KEY"}, AddressVars: []string{"OLLAMA_HOST"},
		Dialect: Dialect{Effort: EffortField, Describe: DescribeOllama, NoGIF: true},
	}, {
		Name: "llama.cpp", Title: "llama.cpp", BaseURL: "http://127.0.0.1:8080/v1", API: "chat", Local: true, aliases: []string{"llama-server"},
		KeyVars: []string{"LLAMA_API_KEY"},
		Dialect: Dialect{Effort: EffortTemplate, Schemas: schema.Grammar, Describe: DescribeLlama, Progress: true, BudgetField: "thinking_budget_tokens"},
	}, {
		Name: "vllm", Title: "vLLM", BaseURL: "http://localhost:8000/v1", API: "chat", Local: true, aliases: []string{"hosted_vllm"},
		KeyVars: []string{"VLLM_API_KEY", "HOSTED_VLLM_API_KEY"},
		Dialect: Dialect{Effort: EffortTemplate, Describe: DescribeVLLM, BudgetField: "thinking_token_budget"},
	}, {
		Name: "lmstudio", Title: "LM Studio", BaseURL: "http://localhost:1234/v1", API: "chat", Local: true,
		KeyVars: []string{"LM_STUDIO_API_KEY", "LM_API_TOKEN"},
		Dialect: Dialect{Effort: EffortField, Schemas: schema.Grammar, Describe: DescribeLMStudio},
	}}
}

// Names lists the known providers' names.
func Names() (names []string) {
	for _, profile := range Known() {
		names = append(names, profile.Name)
	}
	return names
}

// Lookup finds a known provider by name, whatever its case and punctuation.
func Lookup(name string) (Profile, bool) {
	name = foldName(name)
	for _, profile := range Known() {
		for _, spelling := range append(profile.aliases, profile.Name) {
			if foldName(spelling) == name {
				return profile, true
			}
		}
	}
	return Profile{}, false
}

// Described finds the local server that tells about its models in the given style.
func Described(style DescribeStyle) (Profile, bool) {
	for _, profile := range Known() {
		if profile.Local && profile.Dialect.Describe == style {
			return profile, true
		}
	}
	return Profile{}, false
}

func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("-_. ", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// At finds the known provider whose own address base is.
func At(base *url.URL) (Profile, bool) {
	host := strings.ToLower(base.Hostname())
	if strings.HasSuffix(host, ".openai.azure.com") || strings.HasSuffix(host, ".cognitiveservices.azure.com") ||
		strings.HasSuffix(host, ".services.ai.azure.com") && strings.HasPrefix(base.Path, "/openai") { // it serves other formats too
		return Lookup("azure")
	}
	for _, profile := range Known() {
		own, err := url.Parse(profile.BaseURL)
		if err != nil || own.Host == "" {
			continue
		}
		if slices.Contains(profile.otherHosts, host) {
			own.Host = host
		}
		if httpclient.SameOrigin(own, base) || profile.Local && httpclient.IsLoopback(host) && own.Port() == base.Port() {
			return profile, true
		}
	}
	return Profile{}, false
}
