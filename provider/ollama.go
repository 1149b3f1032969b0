package provider

import (
	"cmp"
	"context"
	"fmt"

	"github.com/triptych/triptych/provider/profiles"
)

// noticeCutPrompt warns when Ollama has dropped part of the prompt, which it
// does without a word.
func (c *Client) noticeCutPrompt(ctx context.Context, req Request, reply Reply, observe func(Event)) {
	if cmp.Or(c.description.loaded(), c.profile.Dialect.Describe) != profiles.DescribeOllama {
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
