package trace

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/screen/status"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// noticeable is the shortest wait that is worth a word.
const noticeable = 50 * time.Millisecond

// facts are the figures of a row that its line has no room for, the weightiest first.
func (p *Pane) facts(r *row, now time.Time) []string {
	var facts []string
	switch {
	case r.heads():
		facts = turnFacts(r.turn)
	case r.Kind == session.KindPrompt:
		facts = []string{"sent during the turn", r.typed()}
	case isModel(r.Entry):
		facts = slices.Concat(
			[]string{errorText(r)}, timingFacts(r, now), usageFacts(r.Model.Usage, r.Model.Estimated),
			[]string{speedText(r), finishText(r.Model.Finish), waitText(r, now), termtext.OneLine(r.Model.Name, previewBytes)},
		)
	default:
		facts = []string{errorText(r), waitText(r, now), approvalText(r.Entry), termtext.OneLine(r.Tool.Location, previewBytes)}
		if progress := r.live.progress; progress != nil && r.Status.Active() {
			facts[0] = termtext.OneLine(progress.Message, previewBytes)
		}
		if len(r.Tool.Warnings) > 0 {
			facts = append(facts, look.Plural(len(r.Tool.Warnings), "warning"))
		}
		if r.Tool.Clipped {
			facts = append(facts, "cut short for the model")
		}
		if outcome := p.summarize(r).Outcome; r.Status == session.StatusDone && outcome != "" {
			facts = append(facts, "gave "+outcome)
		}
	}
	return present(facts...)
}

func present(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

func turnFacts(t *turn) []string {
	t.layOut()
	facts := []string{look.Plural(t.models, "model call"), look.Plural(t.calls, "tool call")}
	if t.failed > 0 {
		facts = append(facts, fmt.Sprintf("%d failed", t.failed))
	}
	return append(facts, usageFacts(t.usage, t.estimated)...)
}

func usageFacts(usage provider.Usage, estimated bool) []string {
	if usage.Input == 0 && usage.Output == 0 {
		return nil
	}
	facts := present(tokensText(usage.Input, estimated)+" in", cachedText(usage.Cached), tokensText(usage.Output, estimated)+" out", usage.CostText())
	if usage.Reasoning > 0 {
		facts = append(facts, look.Count(usage.Reasoning)+" reasoning")
	}
	return facts
}

func tokensText(tokens int, estimated bool) string {
	if estimated {
		return "~" + look.Count(tokens)
	}
	return look.Count(tokens)
}

func cachedText(tokens int) string {
	if tokens == 0 {
		return ""
	}
	return look.Count(tokens) + " cached"
}

func errorText(r *row) string {
	if retry := r.live.retry; retry != nil && retry.Err != nil && r.Status.Active() {
		return termtext.OneLine(retry.Err.Error(), previewBytes)
	}
	return termtext.OneLine(r.Error, previewBytes)
}

func firstTokenText(r *row) string {
	if r.firstToken().IsZero() || r.Started.IsZero() {
		return ""
	}
	return "first token " + look.Duration(r.firstToken().Sub(r.Started))
}

// timingFacts count a model call's waiting, thinking and writing apart.
func timingFacts(r *row, now time.Time) []string {
	facts, end := []string{firstTokenText(r)}, r.end(now)
	if thought := cmp.Or(r.firstText(), end).Sub(r.firstToken()); !r.firstToken().IsZero() && thought >= noticeable {
		facts = append(facts, "thought "+look.Duration(thought))
	}
	if wrote := end.Sub(r.firstText()); !r.firstText().IsZero() && wrote >= noticeable {
		facts = append(facts, "wrote "+look.Duration(wrote))
	}
	return facts
}

func speedText(r *row) string {
	if speed := status.SpeedOf(r.Entry); speed > 0 {
		return status.Speed(speed)
	}
	return ""
}

func finishText(finish provider.Finish) string {
	switch finish {
	case provider.FinishLength:
		return "cut off at the token limit"
	case provider.FinishFiltered:
		return "stopped by the provider's filter"
	default:
		return ""
	}
}

func waitText(r *row, now time.Time) string {
	if waited := r.waited(now); waited >= noticeable {
		return "waited " + look.Duration(waited)
	}
	return ""
}

func approvalText(e session.Entry) string {
	switch by := termtext.OneLine(e.Tool.ApprovedBy, previewBytes); {
	case by == "":
		return ""
	case e.Kind == session.KindManual:
		return "called by hand"
	case e.Status == session.StatusRefused:
		return "refused: " + by
	default:
		return "approval: " + by
	}
}
