package provider

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/internal/errtext"
	"github.com/triptych/triptych/provider/profiles"
)

const maxModelPages = 20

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
	case len(listed) > 0 && styleOf(listed[0]) == profiles.DescribeLlama:
		guarded = "../props"
	default:
		return nil
	}
	if _, err := c.fetch(ctx, c.base.JoinPath(guarded), c.header(nil), nil); errors.Is(err, ErrAuth) {
		return err
	}
	return nil
}

func (c *Client) listModels(ctx context.Context) (entries []gjson.Result, err error) {
	own, address := formatOf(c.api).header, c.route("models")
	if c.profile.Name == "anthropic" {
		own = anthropicHeader
	}
	for range maxModelPages {
		document, err := c.fetch(ctx, address, c.header(own), nil)
		if err != nil {
			return nil, err
		}
		page := gjson.Parse(document)
		switch data, valid := page.Get("data"), gjson.Valid(document); {
		case valid && page.IsArray():
			return page.Array(), nil
		case valid && data.Exists():
			entries = append(entries, data.Array()...)
		case valid && page.Get("error").Exists():
			return nil, streamError(page)
		default:
			return nil, &Error{Kind: ErrNotFound, Message: "the endpoint's answer is no list of models: " + errtext.Summarise(document[:min(len(document), headSize)])}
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
		Vision: cmp.Or(listedIn(entry.Get("architecture.input_modalities"), "image"), listedIn(entry.Get("input_modalities"), "image"),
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
