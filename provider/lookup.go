package provider

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/lesson"
	"github.com/triptych/triptych/provider/profiles"
)

// lookUp reads the model's entry in the endpoint's list, and then the server's own routes.
func (c *Client) lookUp(ctx context.Context) (findings, error) {
	found := findings{style: c.profile.Dialect.Describe}
	if found.style == profiles.DescribeNothing {
		return found, nil
	}
	entries, err := c.listModels(ctx)
	if errors.Is(err, ErrUnreachable) {
		return found, err
	}
	if c.profile.Name == "" || c.profile.Local { // A port says little about what listens on it.
		found.style = cmp.Or(c.recognise(ctx, entries), found.style)
	}
	entry := c.ownEntry(entries, found.style)
	if found.style == profiles.DescribeAnthropic {
		if !entry.Exists() { // The list has no aliases.
			document, _ := c.fetchNative(ctx, "v1/models/"+url.PathEscape(c.model), c.header(anthropicHeader), nil)
			entry = gjson.Parse(document)
		}
		found.lessons = anthropicLessons(entry)
	}
	found.ModelInfo = listedInfo(entry)
	more, lessons := c.lookUpNative(ctx, found, entry)
	found.Window, found.Vision, found.Tools = cmp.Or(more.Window, found.Window), cmp.Or(more.Vision, found.Vision), cmp.Or(more.Tools, found.Tools)
	found.lessons = append(found.lessons, lessons...)
	return found, err
}

// ownEntry finds the client's model in a list.
func (c *Client) ownEntry(entries []gjson.Result, style profiles.DescribeStyle) gjson.Result {
	at := slices.IndexFunc(entries, func(entry gjson.Result) bool {
		return c.isOwnName(entry.Get("id")) || slices.ContainsFunc(entry.Get("aliases").Array(), c.isOwnName)
	})
	if name, _, variant := strings.Cut(c.model, ":"); at < 0 && variant && c.profile.Name == "openrouter" { // such as ":nitro"
		at = slices.IndexFunc(entries, func(entry gjson.Result) bool { return entry.Get("id").Str == name })
	}
	if at < 0 && len(entries) == 1 && style == profiles.DescribeLlama {
		at = 0 // llama.cpp answers to any name.
	}
	if at < 0 {
		return gjson.Result{}
	}
	return entries[at]
}

func (c *Client) isOwnName(name gjson.Result) bool {
	return name.Str == c.model || name.Str == c.model+":latest"
}

// recognise tells a local server by its model list.
func (c *Client) recognise(ctx context.Context, entries []gjson.Result) profiles.DescribeStyle {
	if len(entries) == 0 {
		return profiles.DescribeList
	}
	// A gateway may pass on what its upstreams say, so the model's own entry counts first.
	entry := c.ownEntry(entries, profiles.DescribeList)
	if !entry.Exists() {
		entry = entries[0]
	}
	style := styleOf(entry)
	// Ollama names a model's namespace as its owner, and gives each model a tag.
	if style == profiles.DescribeList && strings.Contains(entry.Get("id").Str, ":") && c.native(ctx, "api/ps", nil).Get("models").Exists() {
		return profiles.DescribeOllama
	}
	return style
}

func styleOf(entry gjson.Result) profiles.DescribeStyle {
	switch entry.Get("owned_by").Str {
	case "llamacpp":
		return profiles.DescribeLlama
	case "library":
		return profiles.DescribeOllama
	case "organization_owner":
		return profiles.DescribeLMStudio
	case "vllm":
		return profiles.DescribeVLLM
	}
	return profiles.DescribeList
}

// native calls a route of the server's native API. Such routes change between versions, so a failure is not an
// error.
func (c *Client) native(ctx context.Context, route string, body []byte) gjson.Result {
	document, _ := c.fetchNative(ctx, route, c.header(nil), body)
	return gjson.Parse(document)
}

// findOwn returns the entry of a list whose field names the client's model.
func (c *Client) findOwn(list gjson.Result, field string) gjson.Result {
	for _, entry := range list.Array() {
		if c.isOwnName(entry.Get(field)) {
			return entry
		}
	}
	return gjson.Result{}
}

func (c *Client) lookUpNative(ctx context.Context, listed findings, entry gjson.Result) (info ModelInfo, lessons lesson.Set) {
	switch style := listed.style; {
	case style == profiles.DescribeOllama:
		return c.lookUpOllama(ctx)
	case style == profiles.DescribeLlama:
		route := "props"
		if entry.Get("status").Exists() { // It is a router, which has several models.
			route += "?model=" + url.QueryEscape(c.model)
		}
		props := c.native(ctx, route, nil)
		info.Window = count(props, "default_generation_settings.n_ctx")
		info.Vision = support(props.Get("modalities.vision"))
		// A template may list the tools and yet have no form for a call, and then the server cannot parse one.
		info.Tools = max(support(props.Get("chat_template_caps.supports_tools")), support(props.Get("chat_template_caps.supports_tool_calls")))
	case style == profiles.DescribeLMStudio:
		models := c.native(ctx, "api/v1/models", nil).Get("models")
		model := c.findOwn(models, "key")
		info.Window = count(model, "loaded_instances.0.config.context_length")
		for _, each := range models.Array() { // An instance may have a name of its own.
			if instance := c.findOwn(each.Get("loaded_instances"), "id"); instance.Exists() {
				model, info.Window = each, count(instance, "config.context_length")
			}
		}
		info.Vision, info.Tools = support(model.Get("capabilities.vision")), support(model.Get("capabilities.trained_for_tool_use"))
	case style == profiles.DescribeGemini:
		header := c.header(nil)
		header.Del("Authorization") // There it would be taken for an OAuth token.
		header.Set("X-Goog-Api-Key", c.key)
		document, _ := c.fetchNative(ctx, "models/"+url.PathEscape(strings.TrimPrefix(c.model, "models/")), header, nil)
		info.Window = count(gjson.Parse(document), "inputTokenLimit")
	case listed.Window == 0 && c.profile.Name == "": // It may be a LiteLLM proxy.
		model := c.findOwn(c.native(ctx, "model/info", nil).Get("data"), "model_name").Get("model_info")
		info.Window = count(model, "max_input_tokens")
		info.Vision, info.Tools = support(model.Get("supports_vision")), support(model.Get("supports_function_calling"))
	}
	return info, nil
}

// anthropicLessons reads a model's output limit and ways of thinking from Anthropic's list.
func anthropicLessons(entry gjson.Result) (lessons lesson.Set) {
	if limit := count(entry, "max_tokens"); limit > 0 {
		lessons = append(lessons, lesson.MaxOutput+strconv.Itoa(limit))
	}
	has := func(path string) Support { return support(entry.Get("capabilities." + path + ".supported")) }
	switch {
	case has("thinking") == Unsupported:
		return append(lessons, lesson.NoThinking)
	case has("thinking.types.adaptive") == Unsupported:
		return append(lessons, lesson.BudgetOnly)
	case has("thinking.types.enabled") == Unsupported:
		lessons = append(lessons, lesson.NoBudget)
	}
	offered := slices.DeleteFunc(slices.Clone(profiles.Efforts), func(level string) bool { return has("effort."+level) != Supported })
	for _, level := range profiles.Efforts[1:] {
		if len(offered) > 0 && !slices.Contains(offered, level) {
			lessons = append(lessons, lesson.Effort+level+">"+nearestEffort(level, offered))
		}
	}
	if has("thinking.types.disabled") == Unsupported {
		lessons = append(lessons, lesson.Effort+"none>low")
	}
	return lessons
}
