package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/provider"
)

const summaryInstructions = "You summarise a conversation between a user and an assistant with tools, so that the " +
	"assistant can go on from your summary alone. Keep the user's goals and wishes, names, numbers, decisions, " +
	"what the tools found, and what is still to do. Be brief. Write only the summary."

// maxSummaryTokens caps a summary, as does a sixth of the window, since a small model may never stop.
const maxSummaryTokens = 4096

// fit plans the next request, first compacting the history if that is near the
// window's end, or if the endpoint has just said that it is past it.
func (t *turn) fit(ctx context.Context, overflowed bool) (plan, error) {
	p := t.plan(ctx)
	room := p.window - max(p.window/5, min(t.agent.MaxTokens, p.window/2))
	if t.agent.Compaction == CompactOff || !overflowed && (p.window == 0 || p.tokens <= room) {
		return p, nil
	}
	cut := p.cut()
	// When tools and the last step fill the window by themselves, a summary at every step would gain nothing.
	if cut == 0 || !overflowed && entryTokens(p.view.entries[:cut], p.window) < p.window/20 && p.tokens <= p.window*9/10 {
		return p, nil
	}
	if t.agent.Compaction == CompactWindow || t.summarise(ctx, p.view, cut) != nil {
		if ctx.Err() != nil {
			return p, ctx.Err()
		}
		t.leaveOut(p.view, cut)
	}
	return t.plan(ctx), nil
}

// canShrink reports whether a request that overflowed could be made smaller.
func (t *turn) canShrink(ctx context.Context, sent plan) bool {
	p := t.plan(ctx)
	return requestTokens(p.request) < requestTokens(sent.request) || t.agent.Compaction != CompactOff && p.cut() > 0
}

// cut returns how many of the view's entries to give up, or 0 if none can go.
// It keeps up to about a quarter of the window, and never starts at a result.
func (p plan) cut() int {
	entries := p.view.entries
	keep := min(p.window/4, entryTokens(entries, p.window)/2)
	cut, kept := 0, 0
	for i, e := range slices.Backward(entries) {
		if kept += entryTokens(entries[i:i+1], p.window); kept > keep && cut > 0 {
			break
		}
		// A turn's prompt stays with its replies, so a cut just after it gives up no more than one just before.
		if e.Kind == KindPrompt || e.Kind == KindReply && i > 0 && entries[i-1].Kind != KindPrompt {
			cut = i
		}
	}
	return cut
}

func entryTokens(entries []Entry, window int) (tokens int) {
	for _, e := range entries {
		m := e.Message
		if e.Kind == KindResult {
			m.Content = m.Content[:min(len(m.Content), resultLimit(window, 1))]
		}
		tokens += messageTokens(m)
	}
	return tokens
}

func (v view) summaryEntry(cut int) Entry {
	e := Entry{Kind: KindSummary}
	if cut < len(v.entries) {
		e.KeepFrom = v.entries[cut].ID
	}
	return e
}

// leaveOut drops the entries before cut with no new summary. An earlier summary stays.
func (t *turn) leaveOut(v view, cut int) {
	e := v.summaryEntry(cut)
	e.Status, e.Message = StatusDone, provider.Message{Role: provider.RoleAssistant, Content: v.summary}
	t.add(e)
}

// summarise has the model replace the view's entries before cut.
func (t *turn) summarise(ctx context.Context, v view, cut int) error {
	window := t.limits(ctx).Window
	var messages Messages
	messages.AddSystem(summaryInstructions)
	// Two bytes a token of window is a little over half of it, which leaves room to write.
	messages.AddUser(v.summaryInput(cut, cmp.Or(window*2, maxResultBytes)) + "\n\nSummarise the conversation above.")
	request := provider.Request{
		Messages: messages, Temperature: t.agent.Temperature, MaxTokens: min(cmp.Or(window/6, maxSummaryTokens), maxSummaryTokens),
		ConversationID: t.conv.id + "-" + newID(),
	}
	// Thinking would use up the cap. An agent that sends no effort may have an endpoint that takes none.
	if t.agent.Effort != "" && t.agent.Effort != "off" {
		request.Effort = "none"
	}
	e, err := t.callModel(ctx, v.summaryEntry(cut), request)
	if err != nil {
		return err
	}
	e.Message.ToolCalls = nil
	e.Message.Content = clip(strings.TrimSpace(e.Message.Content), cmp.Or(window/2, maxResultBytes))
	if e.Message.Content == "" {
		err = errors.New("the model wrote no summary")
		e.Status, e.Error, e.Ended = StatusFailed, err.Error(), time.Now()
	}
	t.update(e)
	return err
}

// summaryInput writes the entries before cut as text of about limit bytes at most.
// The longest messages give way first, so that every turn keeps some of its words.
func (v view) summaryInput(cut, limit int) string {
	var earlier string
	if v.summary != "" {
		earlier = fmt.Sprint(summaryHeading, clip(v.summary, limit/3), summaryEnding, "\n\n")
	}
	limit -= len(earlier)
	messages, _ := messagesOf(v.entries[:cut], 0)
	const shortest = 120
	text := messages.String()
	for each := limit; len(text) > limit && each >= shortest; each = each * 2 / 3 {
		shortened := slices.Clone(messages)
		for i := range shortened {
			shortened[i].Content = clip(messages[i].Content, each)
		}
		text = shortened.String()
	}
	return earlier + clip(text, limit)
}
