package provider

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/pagination"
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
			models = append(models, c.withCatalog(info))
		}
	}
	return models, nil
}

// testKey tries a guarded route of the servers that list their models to anyone.
func (c *Client) testKey(ctx context.Context, listed []gjson.Result) error {
	var guarded string
	switch {
	case c.profile.Name == "openrouter":
		guarded = "v1/key"
	case len(listed) > 0 && styleOf(listed[0]) == profiles.DescribeLlama:
		guarded = "props"
	default:
		return nil
	}
	if _, err := c.fetchNative(ctx, guarded, c.header(nil), nil); errors.Is(err, ErrAuth) {
		return err
	}
	return nil
}

// listModels returns the list's entries as JSON, since the SDK's type lacks the fields that describe a model.
func (c *Client) listModels(ctx context.Context) (entries []gjson.Result, err error) {
	own := formatOf(c.api).header
	if c.profile.Name == "anthropic" {
		own = anthropicHeader
	}
	var nextPage []option.RequestOption
	for range maxModelPages {
		var page *pagination.Page[openai.Model]
		document, err := c.fetch(c.base, c.header(own), func(options ...option.RequestOption) (err error) {
			service := openai.NewModelService(options...)
			page, err = service.List(ctx, nextPage...)
			return err
		})
		if err != nil {
			return nil, err
		}
		whole := gjson.Parse(document)
		switch valid := gjson.Valid(document); {
		case valid && whole.IsArray(): // Together's list has no envelope, so the SDK finds nothing in it.
			return whole.Array(), nil
		case page != nil && whole.Get("data").Exists():
			for _, model := range page.Data {
				entries = append(entries, gjson.Parse(model.RawJSON()))
			}
		case valid && whole.Get("error").Exists():
			return nil, streamError(whole)
		default:
			return nil, &Error{Kind: ErrNotFound, Message: "the endpoint's answer is not a list of models: " + errtext.Summarise(document[:min(len(document), headSize)])}
		}
		last := whole.Get("last_id").Str
		if !whole.Get("has_more").Bool() || last == "" {
			break
		}
		nextPage = []option.RequestOption{option.WithQuery("after_id", last)}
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
