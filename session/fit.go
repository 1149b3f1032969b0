package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/lesson"
)

// fit plans the next request. If the request nearly fills the window, or exceeds a non-zero ceiling in tokens, it
// compacts the history and then shortens the results further.
func (t *turn) fit(ctx context.Context, ceiling int) (plan, error) {
	p := t.plan(ctx)
	reserved := min(t.agent.MaxTokens, p.window/2)
	soft := smallestKnown(p.window-max(p.window/5, reserved), ceiling)
	hard := smallestKnown(p.window-max(p.window/10, reserved), ceiling)
	if t.agent.Compaction == CompactOff || soft == 0 || p.tokens <= soft {
		return p, nil
	}
	// Further rounds are needed when a long prompt or many tools leave no room for the steps that the first round
	// kept.
	for round := 0; round == 0 || round < 8 && p.tokens > hard; round++ {
		cut := p.cut()
		// When tools and the last step fill the window by themselves, a summary at every step would gain nothing.
		if cut == 0 || p.tokens <= hard && entryTokens(p.fitted.entries)-entryTokens(p.fitted.after(cut)) < p.window/20 {
			break
		}
		if err := t.compact(ctx, p.view, cut); err != nil {
			return p, err
		}
		p = t.plan(ctx)
	}
	return t.squeeze(p, hard), nil
}

// squeeze clips the plan's results until it is within limit tokens, or only their notes are left.
func (t *turn) squeeze(p plan, limit int) plan {
	smallest := p
	for room := resultRoom(p.window); smallest.tokens > limit && room > noteBytes; {
		room = room * 2 / 3
		// Clipping a little can cost more than it saves, since it adds read_result to the tools.
		if smaller := t.withResultRoom(p, room); smaller.tokens < smallest.tokens {
			smallest = smaller
		}
	}
	return smallest
}

// learntLimits are what an endpoint's refusals have shown. Zero is unknown.
type learntLimits struct{ window, imageBytes int }

func (t *turn) learnt() learntLimits {
	t.conv.mu.Lock()
	defer t.conv.mu.Unlock()
	return t.conv.learnt[t.modelName()]
}

func (t *turn) learn(limits learntLimits) {
	t.conv.mu.Lock()
	defer t.conv.mu.Unlock()
	if t.conv.learnt == nil {
		t.conv.learnt = map[string]learntLimits{}
	}
	t.conv.learnt[t.modelName()] = limits
}

// shrink plans a smaller request than one that overflowed, or says what keeps it from that.
func (t *turn) shrink(ctx context.Context, sent plan, overflow error) (plan, error) {
	limits, ceiling := t.learnt(), sent.tokens/2
	refusal, _ := errors.AsType[*provider.Error](overflow)
	switch {
	case refusal != nil && refusal.Window > 0:
		if limits.window = refusal.Window; limits.window < sent.tokens {
			ceiling = 0 // Our count shows the overflow too, so the window alone will do.
		}
	case sent.mostlyImages():
		limits.imageBytes, ceiling = sent.imageBytes()/2, 0
	case sent.tokens >= smallRequest:
		limits.window = sent.tokens * 9 / 10
	}
	t.learn(limits)
	p, err := t.fit(ctx, ceiling)
	if err == nil && !p.smallerThan(sent) && ceiling == 0 {
		p, err = t.fit(ctx, sent.tokens/2)
	}
	if err == nil && !p.smallerThan(sent) {
		err = fmt.Errorf("%w; %s", overflow, t.largestPart(p, sent.mostlyImages()))
	}
	return p, err
}

// mayBeOverflow reports whether a refusal that names no cause is worth one smaller request.
func (t *turn) mayBeOverflow(sent plan, err error) bool {
	if !errors.Is(err, lesson.ErrMaybeOverflow) || t.triedSmaller || t.agent.Compaction == CompactOff || sent.tokens <= smallRequest {
		return false
	}
	counted := requestTokens(sent.request)
	return !slices.ContainsFunc(sent.path, func(e *Entry) bool {
		return e.Kind == KindReply && e.Status == StatusDone && e.Model.Name == t.modelName() && e.Model.Counted >= counted
	})
}

// trySmaller sends about half of a refused request. It changes no history, since the refusal may have another
// cause, such as a wrong parameter. If the smaller request is answered, the window is set just below the refused
// size, so the next request is compacted.
func (t *turn) trySmaller(ctx context.Context, sent plan, refusal error) (provider.Message, error) {
	t.triedSmaller = true
	p := sent
	if cut := p.cut(); cut > 0 {
		p.view.entries = p.view.after(cut)
	}
	if p = t.squeeze(t.withResultRoom(p, resultRoom(p.window)), sent.tokens/2); p.tokens > sent.tokens*3/4 {
		return provider.Message{}, refusal
	}
	reply, err := t.send(ctx, p)
	if err != nil {
		if ctx.Err() != nil || errors.Is(err, ErrStopped) {
			return reply, err
		}
		return reply, refusal
	}
	limits := t.learnt()
	limits.window = sent.tokens * 9 / 10
	t.learn(limits)
	t.note(fmt.Sprintf("The endpoint refused a request of about %d tokens and accepted one of %d, so that reply saw only part of the chat. "+
		"The window now counts as %d tokens; --context-window sets it.", sent.tokens, p.tokens, limits.window))
	return reply, nil
}

func (p plan) smallerThan(other plan) bool {
	return requestTokens(p.request) < requestTokens(other.request)
}

func (p plan) imageBytes() (bytes int) {
	for _, m := range p.request.Messages {
		for _, image := range m.Images {
			bytes += len(image.Data)
		}
	}
	return bytes
}

// mostlyImages reports whether images outweigh the text, so that a limit on bytes is the likelier one.
func (p plan) mostlyImages() bool { return bytesToTokens(p.imageBytes()) > p.tokens }

// noteTooLarge tells the user, once a turn, that a request cannot be made to fit. It is sent anyway, since our
// count is only an estimate.
func (t *turn) noteTooLarge(p plan) {
	if p.window > 0 && p.tokens > p.window && !t.toldTooLarge {
		t.toldTooLarge = true
		t.note(fmt.Sprintf("This request may not fit the window of %d tokens: %s.", p.window, t.largestPart(p, false)))
	}
}

// largestPart names what takes the most room in a request that cannot be made smaller.
func (t *turn) largestPart(p plan, byImages bool) string {
	if byImages {
		return fmt.Sprintf("the images in your message alone are %s; attach fewer", humanize.Bytes(uint64(p.imageBytes())))
	}
	type part struct {
		name, advice string
		tokens       int
	}
	system := instructed(withSystem(t.agent, p.path, nil), p.instructions)
	prompts := entryTokens(turnPrompts(p.fitted.entries))
	rest := part{"the model's last step", "a new message lets it be summarised", entryTokens(p.fitted.entries) - prompts + textTokens(p.view.summaryText())}
	if t.agent.Compaction == CompactOff {
		rest.name, rest.advice = "the history", "compaction is off"
	}
	largest := slices.MaxFunc([]part{
		{"your message", "send less at once", prompts},
		{"the system prompt", "shorten it", requestTokens(provider.Request{Messages: system})},
		{"the list of tools", "offer fewer", requestTokens(provider.Request{Tools: p.request.Tools})},
		rest,
	}, func(a, b part) int { return cmp.Compare(a.tokens, b.tokens) })
	return fmt.Sprintf("%s alone takes about %d tokens; %s", largest.name, largest.tokens, largest.advice)
}
