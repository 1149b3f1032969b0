package oauth

import (
	"context"
	"fmt"
	"strings"
)

// steps lists what one sign-in has tried, a line for each request.
type steps []string

type stepsKey struct{}

func withSteps(ctx context.Context) (context.Context, *steps) {
	tried := new(steps)
	return context.WithValue(ctx, stepsKey{}, tried), tried
}

// noteStep records a request of the sign-in in progress, if there is one.
func (a *Account) noteStep(ctx context.Context, method, address, outcome string) {
	if tried, ok := ctx.Value(stepsKey{}).(*steps); ok {
		*tried = append(*tried, fmt.Sprintf("%s %.500s: %s", method, a.config.Secrets.URL(address), outcome))
	}
}

// stepsError is a failed sign-in, with its steps on the lines after the cause.
type stepsError struct {
	cause error
	steps steps
}

func (e *stepsError) Error() string {
	return strings.Join(append([]string{e.cause.Error()}, e.steps...), "\n  ")
}

func (e *stepsError) Unwrap() error { return e.cause }
