package lab

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/ui/internal/app/prices"
)

// runCharging runs cells within the agent's limit of cost, and adds what they used to the chat's expenses.
func runCharging(ctx context.Context, runner eval.Runner, cells []*eval.Cell, conv *session.Conversation, done func(*eval.Cell, eval.Trial)) error {
	ctx, budget := prices.NewBudget(ctx, runner.Agent.MaxCost, func(format string, args ...any) { runner.Log(fmt.Sprintf(format, args...)) })
	var counting sync.Mutex
	var expenses []session.Expense
	for _, cell := range cells {
		name := cell.Model.Provider.Name()
		cell.Model.Provider = budget.Bound(prices.Watch(cell.Model.Provider, func(_ context.Context, usage provider.Usage) {
			counting.Lock()
			defer counting.Unlock()
			at := slices.IndexFunc(expenses, func(e session.Expense) bool { return e.Model == name })
			if at < 0 {
				at, expenses = len(expenses), append(expenses, session.Expense{Model: name, Purpose: "experiments"})
			}
			expenses[at].Calls, expenses[at].Usage = expenses[at].Calls+1, expenses[at].Usage.Add(usage)
		}))
	}
	runner.Agent.MaxCost = 0
	err := runner.Run(ctx, cells, done)
	for _, expense := range expenses {
		if err := conv.Charge(context.WithoutCancel(ctx), expense); err != nil {
			runner.Log("The cost of the experiment was not saved: " + err.Error())
		}
	}
	return err
}

// priced returns what so many tokens would cost at another model. It may ask the endpoint.
func priced(ctx context.Context, model eval.Model, used provider.Usage) provider.Usage {
	usage := provider.Usage{Input: used.Input, Output: used.Output}
	if describer, ok := model.Provider.(provider.Describer); ok {
		info, _ := describer.Describe(ctx) // Without an answer the cost stays unknown.
		price := info.Price
		usage.Cost = provider.Cost{Dollars: (float64(used.Input)*price.Input + float64(used.Output)*price.Output) / 1e6, Known: price.Known}
	}
	return usage
}
