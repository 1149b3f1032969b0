package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/internal/jsonobj"
	"github.com/triptych/triptych/provider/lesson"
)

const smallestOllamaWindow = 2048 // of those that a model gets without asking

var numCtx = lazyregexp.New(`(?m)^num_ctx\s+(\d+)`)

func (c *Client) ollamaModel() []byte { return []byte(`{"model":` + jsonobj.Quote(c.model) + `}`) }

// lookUpOllama reads a model's abilities and its window. Unless the model sets that itself, it is known only while the model is loaded.
func (c *Client) lookUpOllama(ctx context.Context) (info ModelInfo, lessons lesson.Set) {
	model := c.native(ctx, "api/show", c.ollamaModel())
	abilities := model.Get("capabilities")
	info.Vision, info.Tools = listedIn(abilities, "vision"), listedIn(abilities, "tools")
	if listedIn(abilities, "thinking") == Unsupported {
		lessons = append(lessons, lesson.NoThinking)
	}
	trained := count(model, `model_info.*\.context_length`)
	if match := numCtx().FindStringSubmatch(model.Get("parameters").Str); match != nil {
		asked, _ := strconv.Atoi(match[1]) // The pattern allows only digits.
		info.Window = min(asked, cmp.Or(trained, asked))
	} else if trained <= smallestOllamaWindow {
		info.Window = trained
	}
	if info.Window == 0 {
		running := c.native(ctx, "api/ps", nil).Get("models")
		info.Window = cmp.Or(count(c.findOwn(running, "name"), "context_length"), count(c.findOwn(running, "model"), "context_length"))
	}
	return info, lessons
}

// checkOllamaWindow loads the model, as the request would, to learn its window
// first. It returns an overflow if Ollama would cut a request that can be made smaller.
func (c *Client) checkOllamaWindow(ctx context.Context, req Request) error {
	size := textSize(req.Messages, req.Tools)
	if size/3 < smallestOllamaWindow || len(req.Messages) == 0 {
		return nil
	}
	loading, cancel := context.WithTimeout(ctx, c.idle)
	defer cancel()
	if !c.native(loading, "api/generate", c.ollamaModel()).Get("done").Bool() {
		return ctx.Err()
	}
	c.description.answered()
	info, _ := c.Describe(ctx) // With no window, the request is made as it is.
	// No summary shortens the first message, which is the system's, or the last one.
	fixed := textSize(slices.Concat(req.Messages[:1], req.Messages[max(len(req.Messages)-1, 1):]), nil)
	if info.Window == 0 || size/4 < info.Window || fixed/3 > info.Window {
		return nil
	}
	return &Error{Kind: ErrOverflow, Window: info.Window, Hint: ollamaWindowAdvice,
		Message: fmt.Sprintf("the prompt has about %d tokens, and Ollama would cut it to its window of %d", size/4, info.Window)}
}

const ollamaWindowAdvice = "give the model a larger num_ctx, or restart Ollama with a larger OLLAMA_CONTEXT_LENGTH"

// noticeCutPrompt warns when Ollama has dropped part of the prompt, which it does without a word.
// It cuts a long message down to the window exactly, and drops older messages whole.
func (c *Client) noticeCutPrompt(ctx context.Context, req Request, reply Reply, observe func(Event)) {
	size, read := textSize(req.Messages, req.Tools), reply.Usage.Input
	atLeast := size / 5 // Text rarely has more bytes than that to a token.
	info, _ := c.Describe(ctx)
	filled := info.Window > 0 && read >= info.Window-1
	if limit := cmp.Or(info.Window, max(read*3/2, smallestOllamaWindow)); filled || read < atLeast && atLeast > limit && cmp.Or(info.Window, read) > 0 {
		observe(Notice{fmt.Sprintf("Ollama cut the prompt: the model read at most %d tokens of it; %s, or /compact", cmp.Or(info.Window, read), ollamaWindowAdvice)})
	}
}

func textSize(messages []Message, tools []Tool) (size int) {
	for _, m := range messages {
		size += len(m.Content)
		for _, call := range m.ToolCalls {
			size += len(call.Arguments)
		}
	}
	for _, tool := range tools {
		size += len(tool.Description) + len(tool.Parameters)
	}
	return size
}
