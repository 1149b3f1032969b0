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

// compact gives up the view's entries before cut.
func (t *turn) compact(ctx context.Context, v view, cut int) error {
	t.review(ctx, Moment{Phase: PhaseCompact})
	if err := t.haltedErr(); err != nil {
		return err
	}
	if t.agent.Compaction != CompactWindow && t.summarise(ctx, v, cut) == nil {
		return nil
	}
	if ctx.Err() == nil {
		t.leaveOut(v, cut)
	}
	return ctx.Err()
}

// cut returns how many of the view's oldest entries to compact, or 0 if none can be. It keeps up to about a
// quarter of the window and at least the last step, and never starts at a result.
func (p plan) cut() int {
	entries := p.fitted.entries
	keep := min(cmp.Or(p.window/4, p.tokens), entryTokens(entries)/2)
	firstReply := slices.IndexFunc(entries, func(e *Entry) bool { return e.Kind != KindPrompt })
	cut, kept := 0, 0
	for i, e := range slices.Backward(entries) {
		if kept += messageTokens(e.Message); kept > keep && cut > 0 {
			break
		}
		switch {
		case startsTurn(e):
			cut = i
		case e.Kind == KindResult, i <= firstReply, firstReply < 0:
		// A turn's prompts are always kept, so cutting just after a prompt frees no more than cutting just before
		// it.
		case e.Kind == KindPrompt || entries[i-1].Kind != KindPrompt:
			cut = i
		}
	}
	return cut
}

// after returns what the model sees of the entries once those before cut are given up.
func (v view) after(cut int) []*Entry {
	if startsTurn(v.entries[cut]) {
		return v.entries[cut:]
	}
	return append(turnPrompts(v.entries[:cut]), v.entries[cut:]...)
}

func entryTokens(entries []*Entry) (tokens int) {
	for _, e := range entries {
		tokens += messageTokens(e.Message)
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
	e.Status, e.Message = StatusDone, provider.Message{Role: provider.RoleAssistant, Content: v.summaryText()}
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
	// Thinking is turned off, because it would use up the summary's tokens. An agent that sends no effort sends
	// none here either, because its endpoint may refuse the field.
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

// summaryInput writes the entries before cut as text of about limit bytes at most. The longest messages are
// shortened first, so that every turn keeps some of its words.
func (v view) summaryInput(cut, limit int) string {
	var earlier string
	if v.summaryText() != "" {
		earlier = fmt.Sprint(summaryHeading, clip(v.summaryText(), limit/3), summaryEnding, "\n\n")
	}
	limit -= len(earlier)
	messages := messagesOf(v.entries[:cut])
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
