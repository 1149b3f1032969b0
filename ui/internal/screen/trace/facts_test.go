package trace

import (
	"slices"
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
)

func TestATurnMarksEstimatedTokens(t *testing.T) {
	for want, estimated := range map[string]bool{"~30 in": true, "30 in": false} {
		var one turn
		for _, call := range []session.ModelCall{{Usage: provider.Usage{Input: 10}, Estimated: estimated}, {Usage: provider.Usage{Input: 20}}} {
			one.add(&row{Entry: session.Entry{Kind: session.KindReply, Status: session.StatusDone, Model: &call}})
		}
		if facts := turnFacts(&one); !slices.Contains(facts, want) {
			t.Errorf("%q is not among %q", want, facts)
		}
	}
}
