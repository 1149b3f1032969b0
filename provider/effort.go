package provider

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/triptych/triptych/provider/lesson"
	"github.com/triptych/triptych/provider/profiles"
)

// prepareThinking leaves in req the effort and the budget that the model takes.
func (p *plan) prepareThinking(req *Request) {
	if sent, mapped := p.lessons.Value(lesson.Effort + req.Effort + ">"); mapped {
		req.Effort = sent
	}
	if req.Effort == "off" {
		req.Effort = ""
	}
	spelledByUser := slices.ContainsFunc([]string{"reasoning", "reasoning_effort", "thinking", "extra_body"}, func(field string) bool {
		_, given := req.Params[field]
		return given
	})
	if spelledByUser || p.lessons.Has(lesson.NoThinking) {
		req.Effort, req.ThinkingBudget = "", 0
	}
	if req.Effort == "none" || p.lessons.Has(lesson.NoBudget) {
		req.ThinkingBudget = 0
	}
	p.effort = req.Effort
}

// effortCures maps a refused level to the nearest that the model takes, or else leaves the effort out.
func (p *plan) effortCures(r refusal) (cures []cure) {
	blamed := containsAny(cmp.Or(r.field, r.text), "reasoning", "effort", "think", "output_config", "chat_template_kwargs", "extra_body", "'"+p.effort+"'", `"`+p.effort+`"`)
	if !blamed {
		return nil
	}
	if p.sentBudget {
		notice := p.model + " refused a thinking budget of " + strconv.Itoa(r.req.ThinkingBudget) + "; sent without it (" + r.Message + ")"
		cures = append(cures, cure{lesson: lesson.NoBudget, notice: notice})
	}
	if !p.sentEffort {
		return cures
	}
	named := namedLevels(r.text)
	offered := slices.DeleteFunc(slices.Clone(named), func(level string) bool { return level == p.effort })
	if len(offered) == 0 && (len(named) > 0 || p.effort == "none" && containsAny(r.text, "disabled", "mandatory")) {
		// The level is refused and no other is named. Nearly every model that thinks takes these.
		offered = slices.DeleteFunc([]string{"low", "medium", "high"}, func(level string) bool { return level == p.effort })
	}
	asked := r.req.Effort
	if level := nearestEffort(asked, offered); level != "" && level != asked {
		cures = append(cures, cure{lesson: lesson.Effort + asked + ">" + level, notice: p.model + " refused reasoning effort " + asked + "; sent " + level + ", the nearest that it takes"})
	}
	return append(cures, cure{lesson: lesson.Effort + asked + ">", notice: p.model + " refused reasoning effort " + asked + "; sent without it, and will be from now on"})
}

// namedLevels returns the effort levels that are words of text.
func namedLevels(text string) []string {
	words := strings.FieldsFunc(text, func(c rune) bool { return !isNameRune(c) })
	return slices.DeleteFunc(slices.Clone(profiles.Efforts), func(level string) bool { return !slices.Contains(words, level) })
}

// nearestEffort returns the offered level that is closest to the one asked for, or "".
// A tie goes to the more moderate level. Only "minimal" may become "none".
func nearestEffort(asked string, offered []string) string {
	offered = slices.DeleteFunc(slices.Clone(offered), func(level string) bool { return level == "none" && asked != "minimal" })
	if len(offered) == 0 || !slices.Contains(profiles.Efforts, asked) {
		return ""
	}
	distance := func(a, b string) int {
		steps := slices.Index(profiles.Efforts, a) - slices.Index(profiles.Efforts, b)
		return max(steps, -steps)
	}
	return slices.MinFunc(offered, func(a, b string) int {
		return cmp.Or(distance(a, asked)-distance(b, asked), distance(a, "medium")-distance(b, "medium"), slices.Index(profiles.Efforts, b)-slices.Index(profiles.Efforts, a))
	})
}
