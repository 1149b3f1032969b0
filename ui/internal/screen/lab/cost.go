package lab

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/session/store"
	"github.com/triptych/triptych/ui/internal/app/prices"
)

// Expenses are what the open chat's experiments have used. They are no part of its history.
func (l *Lab) Expenses() []session.Expense { return l.expenses }

func addExpense(expenses []session.Expense, model string, calls int, usage provider.Usage) []session.Expense {
	at := slices.IndexFunc(expenses, func(e session.Expense) bool { return e.Model == model })
	if at < 0 {
		at, expenses = len(expenses), append(expenses, session.Expense{Model: model, Purpose: "experiments"})
	}
	expenses[at].Calls, expenses[at].Usage = expenses[at].Calls+calls, expenses[at].Usage.Add(usage)
	return expenses
}

// charge counts one model call of a job, while that runs.
func (l *Lab) charge(j *job, model string, usage provider.Usage) {
	if j.expenses = addExpense(j.expenses, model, 1, usage); j.conv == l.s.Chat.Conversation() {
		l.expenses = addExpense(l.expenses, model, 1, usage)
	}
}

func (l *Lab) storeExpenses(j *job) {
	for _, e := range j.expenses {
		save(l, j.conv, store.AttachedExpense, rand.Text(), session.ModelCall{Name: e.Model, Calls: e.Calls, Usage: e.Usage})
	}
}

// runMetered runs cells within the agent's limit of cost, and tells spent what each model call used.
func runMetered(ctx context.Context, runner eval.Runner, cells []*eval.Cell, spent func(model string, usage provider.Usage), done func(*eval.Cell, eval.Trial)) error {
	ctx, budget := prices.NewBudget(ctx, runner.Agent.MaxCost, func(format string, args ...any) { runner.Log(fmt.Sprintf(format, args...)) })
	for _, cell := range cells {
		name := cell.Model.Provider.Name()
		cell.Model.Provider = budget.Bound(prices.Watch(cell.Model.Provider, func(_ context.Context, usage provider.Usage) {
			if usage != (provider.Usage{}) {
				spent(name, usage)
			}
		}))
	}
	runner.Agent.MaxCost = 0
	return runner.Run(ctx, cells, done)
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
