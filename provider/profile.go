package provider

import (
	"net/url"
	"strings"

	"github.com/triptych/triptych/provider/httpclient"
	"github.com/triptych/triptych/provider/internal/schema"
)

// An API is a wire format.
type API string

// The wire formats.
const (
	APIChat      API = "chat"      // OpenAI's Chat Completions
	APIResponses API = "responses" // OpenAI's Responses
	APIMessages  API = "messages"  // Anthropic's Messages
)

// A Profile describes a known provider.
type Profile struct {
	Name    string   // as in "name/model"
	Title   string   // as its makers write it
	BaseURL string   // empty where each customer has their own
	KeyVars []string // environment variables that may hold its key
	Local   bool     // it runs on the user's machine and needs no key

	api         API
	aliases     []string // other spellings of Name, LiteLLM's among them
	addressVars []string // environment variables that may move it
	dialect     dialect
}

// A dialect is how an endpoint departs from the plain form of its wire format.
// The zero value suits an unknown endpoint.
type dialect struct {
	effort   effortStyle
	echo     echoStyle
	schemas  schema.Dialect
	describe describeStyle

	completionTokens bool // the token limit is max_completion_tokens
	noStreamOptions  bool
	strictTurns      bool // nine-character call ids, and turns that alternate
	signedCalls      bool // every tool call needs a thought signature
	maxCallID        int
}

type effortStyle int

const (
	effortObject   effortStyle = iota // "reasoning": {"effort": …}
	effortField                       // "reasoning_effort": …
	effortDeepSeek                    // the field, and "thinking" to turn it off
	effortTemplate                    // the field, and "chat_template_kwargs"
	effortBudget                      // "thinking" with a budget of tokens
)

// An echoStyle is how earlier reasoning goes back over Chat Completions.
type echoStyle int

const (
	echoAsReceived echoStyle = iota
	echoNever
	echoAlways // "reasoning_content" on every assistant message, if need be empty
)

// Known returns the providers that can be picked by name.
func Known() []Profile {
	openAI := dialect{effort: effortField, echo: echoNever, describe: describeNothing, completionTokens: true, maxCallID: 40}
	return []Profile{{
		Name: "openai", Title: "OpenAI", BaseURL: "https://api.openai.com/v1", api: APIResponses,
		KeyVars: []string{"OPENAI_API_KEY"}, addressVars: []string{"OPENAI_BASE_URL"},
		dialect: openAI,
	}, {
		Name: "azure", Title: "Azure OpenAI", api: APIResponses, aliases: []string{"azure_openai"},
		KeyVars: []string{"AZURE_OPENAI_API_KEY", "AZURE_API_KEY"}, addressVars: []string{"AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"},
		dialect: openAI,
	}, {
		Name: "anthropic", Title: "Anthropic", BaseURL: "https://api.anthropic.com/v1", api: APIMessages,
		KeyVars: []string{"ANTHROPIC_API_KEY"}, addressVars: []string{"ANTHROPIC_BASE_URL"},
		dialect: dialect{effort: effortBudget, echo: echoNever},
	}, {
		Name: "gemini", Title: "Gemini", BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", api: APIChat,
		KeyVars: []string{"GEMINI_API_KEY"},
		dialect: dialect{effort: effortField, echo: echoNever, schemas: schema.Gemini, describe: describeGemini, signedCalls: true},
	}, {
		Name: "openrouter", Title: "OpenRouter", BaseURL: "https://openrouter.ai/api/v1", api: APIChat,
		KeyVars: []string{"OPENROUTER_API_KEY"},
	}, {
		Name: "deepseek", Title: "DeepSeek", BaseURL: "https://api.deepseek.com", api: APIChat,
		KeyVars: []string{"DEEPSEEK_API_KEY"},
		dialect: dialect{effort: effortDeepSeek, echo: echoAlways, describe: describeNothing},
	}, {
		Name: "groq", Title: "Groq", BaseURL: "https://api.groq.com/openai/v1", api: APIChat,
		KeyVars: []string{"GROQ_API_KEY"},
		dialect: dialect{effort: effortField, echo: echoNever},
	}, {
		Name: "mistral", Title: "Mistral", BaseURL: "https://api.mistral.ai/v1", api: APIChat,
		KeyVars: []string{"MISTRAL_API_KEY"},
		dialect: dialect{effort: effortField, echo: echoNever, noStreamOptions: true, strictTurns: true},
	}, {
		Name: "together", Title: "Together", BaseURL: "https://api.together.xyz/v1", api: APIChat, aliases: []string{"together_ai"},
		KeyVars: []string{"TOGETHER_API_KEY", "TOGETHERAI_API_KEY"},
		dialect: dialect{effort: effortField},
	}, {
		Name: "ollama", Title: "Ollama", BaseURL: "http://localhost:11434/v1", api: APIChat, Local: true, aliases: []string{"ollama_chat"},
		KeyVars: []string{"OLLAMA_API_KEY"}, addressVars: []string{"OLLAMA_HOST"},
		dialect: dialect{effort: effortField, describe: describeOllama},
	}, {
		Name: "llama.cpp", Title: "llama.cpp", BaseURL: "http://127.0.0.1:8080/v1", api: APIChat, Local: true, aliases: []string{"llama-server"},
		KeyVars: []string{"LLAMA_API_KEY"},
		dialect: dialect{effort: effortTemplate, schemas: schema.Grammar, describe: describeLlama},
	}, {
		Name: "vllm", Title: "vLLM", BaseURL: "http://localhost:8000/v1", api: APIChat, Local: true, aliases: []string{"hosted_vllm"},
		KeyVars: []string{"VLLM_API_KEY", "HOSTED_VLLM_API_KEY"},
		dialect: dialect{effort: effortTemplate},
	}, {
		Name: "lmstudio", Title: "LM Studio", BaseURL: "http://localhost:1234/v1", api: APIChat, Local: true,
		KeyVars: []string{"LM_STUDIO_API_KEY", "LM_API_TOKEN"},
		dialect: dialect{effort: effortField, schemas: schema.Grammar, describe: describeLMStudio},
	}}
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

func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("-_. ", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// profileAt finds the known provider whose own address base is.
func profileAt(base *url.URL) (Profile, bool) {
	host := strings.ToLower(base.Hostname())
	for _, domain := range [...]string{".openai.azure.com", ".cognitiveservices.azure.com"} {
		if strings.HasSuffix(host, domain) {
			return Lookup("azure")
		}
	}
	for _, profile := range Known() {
		own, err := url.Parse(profile.BaseURL)
		if err != nil || own.Host == "" {
			continue
		}
		if httpclient.SameOrigin(own, base) || profile.Local && httpclient.IsLoopback(host) && own.Port() == base.Port() {
			return profile, true
		}
	}
	return Profile{}, false
}
