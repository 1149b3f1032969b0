package prices

import (
	"context"
	"fmt"
	"sync"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
)

// Watch returns model, which tells spent what each of its calls used.
func Watch(model provider.Provider, spent func(context.Context, provider.Usage)) provider.Provider {
	return &watched{Provider: model, before: func() error { return nil }, after: spent}
}

type watched struct {
	provider.Provider
	before func() error
	after  func(context.Context, provider.Usage)
}

func (w *watched) Chat(ctx context.Context, request provider.Request, observe func(provider.Event)) (reply provider.Reply, err error) {
	if err := w.before(); err != nil {
		return provider.Reply{Message: provider.Message{Role: provider.RoleAssistant}}, err
	}
	defer func() { w.after(ctx, reply.Usage) }()
	return w.Provider.Chat(ctx, request, observe)
}

func (w *watched) Describe(ctx context.Context) (provider.ModelInfo, error) {
	if describer, ok := w.Provider.(provider.Describer); ok {
		return describer.Describe(ctx)
	}
	return provider.ModelInfo{ID: w.Name()}, nil
}

// A Budget bounds what many calls of many models cost together. It is safe for concurrent use.
type Budget struct {
	limit  float64
	stop   context.CancelCauseFunc
	notify func(format string, args ...any)

	mu       sync.Mutex
	idle     sync.Cond // tells that no call is running
	running  int
	spent    provider.Usage
	unpriced map[string]bool
}

// NewBudget returns a budget of so many dollars, where 0 is no limit. The first call
// past the limit ends the context, with [session.ErrMaxCost] as its cause.
func NewBudget(ctx context.Context, dollars float64, notify func(format string, args ...any)) (context.Context, *Budget) {
	b := &Budget{limit: dollars, notify: notify, unpriced: map[string]bool{}}
	b.idle.L = &b.mu
	ctx, b.stop = context.WithCancelCause(ctx)
	return ctx, b
}

// Bound returns model, whose calls count towards the budget.
func (b *Budget) Bound(model provider.Provider) provider.Provider {
	return &watched{Provider: model, before: b.begin, after: func(_ context.Context, usage provider.Usage) { b.end(model.Name(), usage) }}
}

// Spent returns the sum so far.
func (b *Budget) Spent() provider.Usage {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent
}

func (b *Budget) begin() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.limit <= 0 || b.spent.Cost.Dollars < b.limit {
		b.running++
		return nil
	}
	for b.running > 0 { // Those calls are paid for, so their answers are worth the wait.
		b.idle.Wait()
	}
	err := fmt.Errorf("%w: the run has cost %s, and --max-cost is %g", session.ErrMaxCost, b.spent.CostText(), b.limit)
	b.stop(err)
	return err
}

func (b *Budget) end(model string, usage provider.Usage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent = b.spent.Add(usage)
	if b.running--; b.running == 0 {
		b.idle.Broadcast()
	}
	if b.limit > 0 && !usage.Cost.Known && usage.Input > 0 && !b.unpriced[model] {
		b.unpriced[model] = true
		b.notify("the cost of %s is unknown, so --max-cost cannot stop it; set its price under [prices] in config.toml", model)
	}
}
