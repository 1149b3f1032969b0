package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/internal/jsonobj"
)

const (
	describeTimeout  = 2 * time.Second
	maxMissedLookUps = 2
	maxModelPages    = 20
	maxTools         = 128 // OpenAI's and Groq's limit, and so that of many gateways
)

// A describeStyle is where an endpoint tells about a model.
type describeStyle int

const (
	describeList describeStyle = iota // its model list, and wherever that points
	describeNothing
	describeGemini
	describeOllama
	describeLlama
	describeLMStudio
)

// A description is what a client knows about its model.
type description struct {
	asking sync.Mutex // held during a look-up, so that parallel callers share one

	mu     sync.Mutex
	asked  bool
	missed int           // look-ups that found the endpoint down or too busy
	style  describeStyle // as the endpoint turned out to be
	info   ModelInfo
	err    error
	window int // from an overflow, which outranks what the endpoint lists
}

func (d *description) overflowed(window int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.window = cmp.Or(window, d.window)
}

// loaded notes a reply. Ollama and LM Studio know the window only once the
// model is loaded, so they are asked again, as is an endpoint that was down.
func (d *description) loaded() describeStyle {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.info.Window == 0 && (d.style == describeOllama || d.style == describeLMStudio) {
		d.asked = false
	}
	if d.asked && errors.Is(d.err, ErrUnreachable) {
		d.missed++
		d.asked = d.missed > maxMissedLookUps
	}
	return d.style
}

// Describe implements [Describer]. Along with an error it returns what is known
// without asking.
func (c *Client) Describe(ctx context.Context) (ModelInfo, error) {
	d := &c.description
	d.asking.Lock()
	defer d.asking.Unlock()
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.asked {
		d.mu.Unlock()
		limited, cancel := context.WithTimeout(ctx, describeTimeout)
		info, style, err := c.lookUp(limited)
		cancel()
		d.mu.Lock()
		d.info, d.style, d.err, d.asked = info, style, c.explained(err), ctx.Err() == nil
	}
	info := d.info
	info.ID, info.Window = c.model, cmp.Or(d.window, info.Window, c.window)
	if c.profile.Name != "anthropic" {
		info.MaxTools = maxTools
	}
	return info, d.err
}

func (c *Client) explained(err error) error {
	if failure, ok := errors.AsType[*Error](err); ok {
		c.explain(failure)
	}
	return err
}

func (c *Client) lookUp(ctx context.Context) (info ModelInfo, style describeStyle, err error) {
	style = c.profile.dialect.describe
	if style == describeNothing {
		return info, style, nil
	}
	if style != describeOllama {
		var entries []gjson.Result
		entries, err = c.listModels(ctx)
		at := slices.IndexFunc(entries, func(entry gjson.Result) bool {
			id := listedInfo(entry).ID
			return id == c.model || id == c.model+":latest" || slices.ContainsFunc(entry.Get("aliases").Array(), func(a gjson.Result) bool { return a.Str == c.model })
		})
		if at < 0 && len(entries) == 1 && (style == describeLlama || entries[0].Get("owned_by").Str == "llamacpp") {
			at = 0 // llama.cpp answers to any name
		}
		if at >= 0 {
			info = listedInfo(entries[at])
			style = cmp.Or(style, styleOf(entries[at]))
		}
	}
	if errors.Is(err, ErrUnreachable) {
		return info, style, err
	}
	more := c.lookUpNative(ctx, style, info)
	return ModelInfo{
		Window: cmp.Or(more.Window, info.Window),
		Vision: cmp.Or(more.Vision, info.Vision),
		Tools:  cmp.Or(more.Tools, info.Tools),
	}, style, err
}

// styleOf recognises a server by its model list.
func styleOf(entry gjson.Result) describeStyle {
	switch entry.Get("owned_by").Str {
	case "llamacpp":
		return describeLlama
	case "library":
		return describeOllama
	case "organization_owner":
		return describeLMStudio
	}
	return describeList
}

// lookUpNative asks a server's own routes, beside the compatible ones. They
// come and go between versions, so a failure only means that less is known.
func (c *Client) lookUpNative(ctx context.Context, style describeStyle, listed ModelInfo) (info ModelInfo) {
	header := c.header(APIChat)
	get := func(path string, body []byte) gjson.Result {
		address := *c.base
		address.Path = strings.TrimSuffix(strings.TrimSuffix(address.Path, "/v1"), "/openai") + path
		document, _ := c.fetch(ctx, &address, header, body)
		return gjson.Parse(document)
	}
	find := func(list gjson.Result, field string) gjson.Result {
		for _, entry := range list.Array() {
			if name := entry.Get(field).Str; name == c.model || name == c.model+":latest" {
				return entry
			}
		}
		return gjson.Result{}
	}
	switch {
	case style == describeLlama:
		props := get("/props", nil)
		info.Window = count(props, "default_generation_settings.n_ctx")
		info.Vision, info.Tools = support(props.Get("modalities.vision")), support(props.Get("chat_template_caps.supports_tools"))
	case style == describeOllama:
		running := get("/api/ps", nil).Get("models")
		info.Window = cmp.Or(count(find(running, "name"), "context_length"), count(find(running, "model"), "context_length"))
		abilities := get("/api/show", []byte(`{"model":`+jsonobj.Quote(c.model)+`}`)).Get("capabilities")
		info.Vision, info.Tools = listedIn(abilities, "vision"), listedIn(abilities, "tools")
	case style == describeLMStudio:
		model := find(get("/api/v1/models", nil).Get("models"), "key")
		info.Window = count(model, "loaded_instances.0.config.context_length")
		info.Vision, info.Tools = support(model.Get("capabilities.vision")), support(model.Get("capabilities.trained_for_tool_use"))
	case style == describeGemini:
		header.Del("Authorization") // there it would be taken for an OAuth token
		header.Set("X-Goog-Api-Key", c.key)
		info.Window = count(get("/models/"+strings.TrimPrefix(c.model, "models/"), nil), "inputTokenLimit")
	case listed.Window == 0 && c.profile.Name == "": // perhaps a LiteLLM proxy
		model := find(get("/model/info", nil).Get("data"), "model_name").Get("model_info")
		info.Window = count(model, "max_input_tokens")
		info.Vision, info.Tools = support(model.Get("supports_vision")), support(model.Get("supports_function_calling"))
	}
	return info
}

// Models returns the models that the endpoint lists, in its order. It is also a
// test of the address and the key that asks nothing of a model.
func (c *Client) Models(ctx context.Context) ([]ModelInfo, error) {
	entries, err := c.listModels(ctx)
	if err == nil {
		err = c.testKey(ctx, entries)
	}
	if err != nil {
		return nil, c.explained(err)
	}
	var models []ModelInfo
	for _, entry := range entries {
		if info := listedInfo(entry); info.ID != "" {
			if c.profile.Name == "gemini" {
				info.ID = strings.TrimPrefix(info.ID, "models/")
			}
			models = append(models, info)
		}
	}
	return models, nil
}

// testKey tries a guarded route of the servers that list their models to anyone.
func (c *Client) testKey(ctx context.Context, listed []gjson.Result) error {
	var guarded string
	switch {
	case c.profile.Name == "openrouter":
		guarded = "key"
	case len(listed) > 0 && styleOf(listed[0]) == describeLlama:
		guarded = "../props"
	default:
		return nil
	}
	if _, err := c.fetch(ctx, c.base.JoinPath(guarded), c.header(APIChat), nil); errors.Is(err, ErrAuth) {
		return err
	}
	return nil
}

func (c *Client) listModels(ctx context.Context) (entries []gjson.Result, err error) {
	api, address := c.api, c.route("models")
	if c.profile.Name == "anthropic" {
		api = APIMessages
	}
	for range maxModelPages {
		document, err := c.fetch(ctx, address, c.header(api), nil)
		if err != nil {
			return nil, err
		}
		page := gjson.Parse(document)
		switch data := page.Get("data"); {
		case !gjson.Valid(document):
			return nil, &Error{Kind: ErrNotFound, Message: "the endpoint's answer is no list of models: " + summarise(document[:min(len(document), headSize)])}
		case page.IsArray():
			return page.Array(), nil
		case data.Exists():
			entries = append(entries, data.Array()...)
		case page.Get("error").Exists():
			return nil, streamError(page)
		default:
			return nil, &Error{Kind: ErrNotFound, Message: "the endpoint's answer is no list of models: " + summarise(document[:min(len(document), headSize)])}
		}
		last := page.Get("last_id").Str
		if !page.Get("has_more").Bool() || last == "" {
			break
		}
		address.RawQuery = strings.TrimPrefix(c.base.RawQuery+"&after_id="+url.QueryEscape(last), "&")
	}
	return entries, nil
}

// listedInfo reads an entry of any provider's model list.
func listedInfo(entry gjson.Result) ModelInfo {
	info := ModelInfo{
		ID: entry.Get("id").Str,
		Vision: cmp.Or(listedIn(entry.Get("architecture.input_modalities"), "image"),
			support(entry.Get("capabilities.vision")), support(entry.Get("capabilities.image_input.supported"))),
		Tools: cmp.Or(listedIn(entry.Get("supported_parameters"), "tools"), support(entry.Get("capabilities.function_calling"))),
	}
	for _, path := range [...]string{"meta.n_ctx", "max_model_len", "context_length", "context_window", "max_context_length", "max_input_tokens"} {
		info.Window = cmp.Or(info.Window, count(entry, path))
	}
	return info
}

func support(flag gjson.Result) Support {
	switch flag.Type {
	case gjson.True:
		return Supported
	case gjson.False:
		return Unsupported
	default:
		return SupportUnknown
	}
}

func listedIn(list gjson.Result, ability string) Support {
	switch {
	case !list.IsArray():
		return SupportUnknown
	case slices.ContainsFunc(list.Array(), func(item gjson.Result) bool { return item.Str == ability }):
		return Supported
	default:
		return Unsupported
	}
}

// noticeCutPrompt warns when Ollama has dropped part of the prompt, which it
// does without a word.
func (c *Client) noticeCutPrompt(ctx context.Context, req Request, reply Reply, observe func(Event)) {
	if cmp.Or(c.description.loaded(), c.profile.dialect.describe) != describeOllama {
		return
	}
	size := 0
	for _, m := range req.Messages {
		size += len(m.Content)
		for _, call := range m.ToolCalls {
			size += len(call.Arguments)
		}
	}
	for _, tool := range req.Tools {
		size += len(tool.Description) + len(tool.Parameters)
	}
	const smallestWindow = 2048
	atLeast := size / 5 // text rarely has more bytes than that to a token
	if atLeast < smallestWindow || reply.Usage.Input >= atLeast {
		return
	}
	info, _ := c.Describe(ctx) // with no window, the usage must tell
	if read := cmp.Or(info.Window, reply.Usage.Input*3/2); read > 0 && read < atLeast {
		observe(Notice{fmt.Sprintf("Ollama cut the prompt: it has about %d tokens, and the model read at most %d. "+
			"Restart Ollama with a larger OLLAMA_CONTEXT_LENGTH, or /compact", size/4, cmp.Or(info.Window, reply.Usage.Input))})
	}
}
