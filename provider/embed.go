package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"
)

const embedBatch = 64 // texts in one request, until the endpoint refuses that many

// Embed returns a vector for each text, in order, from the client's model,
// which must be an embedding model. It retries as [Client.Chat] does, and sends
// fewer texts at a time if the endpoint asks for that.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for size := embedBatch; len(texts) > 0; {
		batch := texts[:min(len(texts), size)]
		more, err := c.embedWithRetries(ctx, batch)
		if failure, ok := errors.AsType[*Error](err); ok && len(batch) > 1 && failure.wantsFewerTexts() {
			size = len(batch) / 2
			continue
		}
		if err != nil {
			return nil, err
		}
		vectors, texts = append(vectors, more...), texts[len(batch):]
	}
	return vectors, nil
}

// wantsFewerTexts reports whether a batch was refused for its count or its sum of tokens.
func (e *Error) wantsFewerTexts() bool {
	text := strings.ToLower(e.Message)
	return e.exceedsAllowance() || e.Status == http.StatusRequestEntityTooLarge ||
		(e.Kind == ErrRefused || e.Kind == ErrOverflow) && containsAny(text, "batch", "tokens per request", "too many inputs") &&
			!strings.Contains(text, "physical batch") // That is llama.cpp's limit for one text.
}

func (c *Client) embedWithRetries(ctx context.Context, texts []string) ([][]float32, error) {
	for retries := 0; ; retries++ {
		vectors, err := c.embed(ctx, texts)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		failure, ok := errors.AsType[*Error](c.explained(err))
		if !ok || !failure.retryable || retries >= c.retries {
			return vectors, err
		}
		if err := wait(ctx, retries+1, failure, func(Event) {}); err != nil {
			return nil, err
		}
	}
}

func (c *Client) embed(ctx context.Context, texts []string) ([][]float32, error) {
	input := slices.Clone(texts)
	for i, text := range input {
		if text == "" {
			input[i] = " " // an empty text fails the whole batch
		}
	}
	ctx, cancel := context.WithTimeout(ctx, c.idle)
	defer cancel()
	var answer *openai.CreateEmbeddingResponse
	document, err := c.fetch(c.base, c.header(nil), func(options ...option.RequestOption) (err error) {
		service := openai.NewEmbeddingService(options...)
		answer, err = service.New(ctx, openai.EmbeddingNewParams{Model: c.model, Input: openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: input}})
		return err
	})
	if err != nil {
		return nil, err
	}
	if answer == nil || len(answer.Data) != len(texts) {
		if gjson.Get(document, "error").String() != "" {
			return nil, streamError(gjson.Parse(document))
		}
		return nil, &Error{Kind: ErrServer, Message: fmt.Sprintf("the endpoint did not answer %d texts with as many embeddings", len(texts)), Hint: "check that " + c.model + " is an embedding model"}
	}
	vectors := make([][]float32, len(texts))
	for i, item := range answer.Data {
		if at := int(item.Index); at >= 0 && at < len(vectors) && vectors[at] == nil {
			i = at // Gemini leaves the index out; others may reorder
		}
		vectors[i] = make([]float32, len(item.Embedding))
		for j, value := range item.Embedding {
			vectors[i][j] = float32(value)
		}
	}
	if slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 || len(v) != len(vectors[0]) }) {
		return nil, &Error{Kind: ErrServer, Message: "the endpoint's embeddings are empty or differ in length"}
	}
	return vectors, nil
}
