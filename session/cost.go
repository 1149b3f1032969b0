package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/triptych/triptych/provider"
)

// ErrMaxCost ends a turn that has cost [Agent.MaxCost]. [Conversation.Continue] resumes it.
var ErrMaxCost = errors.New("the cost limit was reached")

// An Expense is what one model was used for, and how much.
type Expense struct {
	Model string
	// Purpose is "replies", "summaries", or a word that was given to [Conversation.Charge].
	Purpose string
	Calls   int
	Usage   provider.Usage
}

// Expenses adds up the model calls of all branches, in the order of first use. It never waits.
// The list is shared, so treat it as read-only.
func (c *Conversation) Expenses() []Expense {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.expenses != nil {
		return c.expenses
	}
	c.expenses = []Expense{}
	for _, e := range c.tree.entries {
		if e.Model == nil || e.Model.Usage == (provider.Usage{}) {
			continue
		}
		purpose := cmp.Or(e.Model.Purpose, "replies")
		if e.Kind == KindSummary {
			purpose = "summaries"
		}
		at := slices.IndexFunc(c.expenses, func(x Expense) bool { return x.Model == e.Model.Name && x.Purpose == purpose })
		if at < 0 {
			at, c.expenses = len(c.expenses), append(c.expenses, Expense{Model: e.Model.Name, Purpose: purpose})
		}
		c.expenses[at].Calls += max(e.Model.Calls, 1)
		c.expenses[at].Usage = c.expenses[at].Usage.Add(e.Model.Usage)
	}
	return c.expenses
}

// Charge adds model calls that were made for the conversation but outside its loop,
// such as a server's sampling. They become a note, and their cost counts towards a running turn's.
func (c *Conversation) Charge(ctx context.Context, expense Expense) error {
	usage := expense.Usage
	text := fmt.Sprintf("For %s, %s read %d tokens and wrote %d", expense.Purpose, expense.Model, usage.Input, usage.Output)
	if usage.Cost.Known {
		text += ", which cost " + usage.CostText()
	}
	c.appendEntry(Entry{
		Kind: KindNote, Status: StatusDone, Message: provider.Message{Role: provider.RoleSystem, Content: text + "."},
		Model: &ModelCall{Name: expense.Model, Purpose: expense.Purpose, Calls: expense.Calls, Usage: usage},
	})
	c.mu.Lock()
	c.charged = c.charged.Add(provider.Usage{Cost: usage.Cost, CostEstimated: usage.CostEstimated})
	c.mu.Unlock()
	return c.saveChanges(ctx)
}

func (c *Conversation) takeCharges() (charged provider.Usage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	charged, c.charged = c.charged, provider.Usage{}
	return charged
}

// checkCost is called before each model call of the loop.
func (t *turn) checkCost() error {
	t.result.Usage = t.result.Usage.Add(t.conv.takeCharges())
	if limit := t.agent.MaxCost; limit > 0 && t.result.Usage.Cost.Dollars >= limit {
		return fmt.Errorf("%w: this turn has cost %s, and its limit is $%g", ErrMaxCost, t.result.Usage.CostText(), limit)
	}
	return nil
}

// noteUnpriced says, once for each model in turn, that the limit of cost cannot hold.
func (t *turn) noteUnpriced(reply Entry) {
	if call := reply.Model; t.agent.MaxCost > 0 && !call.Usage.Cost.Known && t.conv.unpriced != call.Name {
		t.conv.unpriced = call.Name
		t.note(fmt.Sprintf("The cost of %s is unknown, so the cost limit cannot stop it. "+
			"Its endpoint must report a cost, or report tokens for a model whose price is set.", call.Name))
	}
}
