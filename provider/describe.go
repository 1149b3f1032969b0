package provider

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/internal/jsonobj"
	"github.com/triptych/triptych/provider/profiles"
)

const (
	describeTimeout  = 2 * time.Second
	maxMissedLookUps = 2
	maxTools         = 128 // OpenAI's and Groq's limit, and so that of many gateways
)

// A description is what a client knows about its model.
type description struct {
	asking sync.Mutex // held during a look-up, so that parallel callers share one

	mu     sync.Mutex
	asked  bool
	missed int                    // look-ups that found the endpoint down or too busy
	style  profiles.DescribeStyle // as the endpoint turned out to be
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
func (d *description) loaded() profiles.DescribeStyle {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.info.Window == 0 && (d.style == profiles.DescribeOllama || d.style == profiles.DescribeLMStudio) {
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

func (c *Client) lookUp(ctx context.Context) (info ModelInfo, style profiles.DescribeStyle, err error) {
	style = c.profile.Dialect.Describe
	if style == profiles.DescribeNothing {
		return info, style, nil
	}
	if style != profiles.DescribeOllama {
		var entries []gjson.Result
		entries, err = c.listModels(ctx)
		at := slices.IndexFunc(entries, func(entry gjson.Result) bool {
			id := listedInfo(entry).ID
			return id == c.model || id == c.model+":latest" || slices.ContainsFunc(entry.Get("aliases").Array(), func(a gjson.Result) bool { return a.Str == c.model })
		})
		if name, _, variant := strings.Cut(c.model, ":"); at < 0 && variant && c.profile.Name == "openrouter" { // such as ":nitro"
			at = slices.IndexFunc(entries, func(entry gjson.Result) bool { return entry.Get("id").Str == name })
		}
		if at < 0 && len(entries) == 1 && (style == profiles.DescribeLlama || entries[0].Get("owned_by").Str == "llamacpp") {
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
func styleOf(entry gjson.Result) profiles.DescribeStyle {
	switch entry.Get("owned_by").Str {
	case "llamacpp":
		return profiles.DescribeLlama
	case "library":
		return profiles.DescribeOllama
	case "organization_owner":
		return profiles.DescribeLMStudio
	}
	return profiles.DescribeList
}

// lookUpNative asks a server's own routes, beside the compatible ones. They
// come and go between versions, so a failure only means that less is known.
func (c *Client) lookUpNative(ctx context.Context, style profiles.DescribeStyle, listed ModelInfo) (info ModelInfo) {
	header := c.header(nil)
	get := func(path string, body []byte) gjson.Result {
		document, _ := c.fetchNative(ctx, path, header, body)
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
	case style == profiles.DescribeLlama:
		props := get("props", nil)
		info.Window = count(props, "default_generation_settings.n_ctx")
		info.Vision, info.Tools = support(props.Get("modalities.vision")), support(props.Get("chat_template_caps.supports_tools"))
	case style == profiles.DescribeOllama:
		running := get("api/ps", nil).Get("models")
		info.Window = cmp.Or(count(find(running, "name"), "context_length"), count(find(running, "model"), "context_length"))
		abilities := get("api/show", []byte(`{"model":`+jsonobj.Quote(c.model)+`}`)).Get("capabilities")
		info.Vision, info.Tools = listedIn(abilities, "vision"), listedIn(abilities, "tools")
	case style == profiles.DescribeLMStudio:
		models := get("api/v1/models", nil).Get("models")
		model := find(models, "key")
		info.Window = count(model, "loaded_instances.0.config.context_length")
		for _, each := range models.Array() { // an instance may have a name of its own
			if instance := find(each.Get("loaded_instances"), "id"); instance.Exists() {
				model, info.Window = each, count(instance, "config.context_length")
			}
		}
		info.Vision, info.Tools = support(model.Get("capabilities.vision")), support(model.Get("capabilities.trained_for_tool_use"))
	case style == profiles.DescribeAnthropic && listed.ID == "": // the list has no aliases
		header = c.header(anthropicHeader)
		info = listedInfo(get("v1/models/"+url.PathEscape(c.model), nil))
	case style == profiles.DescribeGemini:
		header.Del("Authorization") // there it would be taken for an OAuth token
		header.Set("X-Goog-Api-Key", c.key)
		info.Window = count(get("models/"+url.PathEscape(strings.TrimPrefix(c.model, "models/")), nil), "inputTokenLimit")
	case listed.Window == 0 && c.profile.Name == "": // perhaps a LiteLLM proxy
		model := find(get("model/info", nil).Get("data"), "model_name").Get("model_info")
		info.Window = count(model, "max_input_tokens")
		info.Vision, info.Tools = support(model.Get("supports_vision")), support(model.Get("supports_function_calling"))
	}
	return info
}
