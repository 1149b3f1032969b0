package provider

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/triptych/triptych/provider/schema"
)

// learn returns the change that may cure a failure of the request that p has
// encoded, and the words to tell the user; or nothing.
func (p *plan) learn(e *Error, req Request) (lesson, notice string) {
	if e.Kind != ErrRefused && e.Kind != ErrNotFound && e.Kind != ErrServer || e.isBadCall() {
		return "", ""
	}
	// A model may well be called "vision" or "reasoning".
	text := strings.ToLower(e.param + " " + e.Message)
	if len(p.model) > len("reasoning") {
		text = strings.ReplaceAll(text, strings.ToLower(p.model), "")
	}
	if lesson, notice = p.format.learn(p, e, text, req); lesson != "" {
		return lesson, notice
	}
	if lesson, notice = p.learnAbility(e, text, req); lesson != "" || !e.isInvalidRequest() {
		return lesson, notice
	}
	switch {
	case p.sentReplay && containsAny(text, "signature", "encrypted", "reasoning_details", "thinking_blocks", "thinkchunk", "thinking chunk", "extra_content", "'reasoning' item", "of type 'reasoning'"):
		return reworded(lessonNoReplay, e)
	case len(req.Tools) > 0 && containsAny(text, "schema", "pattern", "grammar", "too many states") && p.Schemas != schema.Plain:
		return reworded(lessonPlainSchemas, e)
	}
	return p.learnOption(text, req)
}

// isInvalidRequest reports whether the endpoint found fault with the request's body.
func (e *Error) isInvalidRequest() bool {
	return e.Status == http.StatusBadRequest || e.Status == http.StatusUnprocessableEntity || e.Status == 0 && !e.retryable
}

func (p *plan) switchTo(api API) (lesson, notice string) {
	return lessonAPI + string(api), p.model + " is not served in the " + string(p.format.api) + " format here; switched to " + string(api)
}

func reworded(lesson string, e *Error) (_, notice string) {
	return lesson, "the endpoint refused the form of the request, so it was reworded (" + e.Message + ")"
}

func saysUnsupported(text string) bool {
	return containsAny(text, "support", "permitted", "unknown", "unrecognized", "deprecated", "only be set")
}

// learnAbility handles what local servers refuse under any status.
func (p *plan) learnAbility(e *Error, text string, req Request) (lesson, notice string) {
	switch {
	case len(p.sentImages) > 0 && strings.Contains(text, "image") && blamesAnImage(text):
		return p.blockImages(text), "the endpoint refused an image, so the model gets a description of each that may be the cause (" + e.Message + ")"
	case len(p.sentImages) > 0 && containsAny(text, "image", " vision", "multimodal", "multi-modal", "content must be a string"):
		return lessonNoImages, p.model + " refused an image, so it gets a description of each (" + e.Message + ")"
	case len(req.Tools) > 0 && containsAny(text, "does not support tools", "support tool use", "enable-auto-tool-choice", "requires --jinja"):
		return lessonNoTools, p.model + " cannot call tools here, so none are offered (" + e.Message + ")"
	case !p.StrictTurns && containsAny(text, "roles must alternate", "after role 'tool'", "with a length of 9"):
		return lessonStrictTurns, "the endpoint wants turns that alternate and short call ids, so the request was reworded"
	}
	return "", ""
}

func (p *plan) learnOption(text string, req Request) (lesson, notice string) {
	for _, field := range p.optional {
		last := field[strings.LastIndexByte(field, '.')+1:]
		if _, given := req.Params[field]; !given && (namesField(text, last) || field == "stream_options" && strings.Contains(text, "include_usage")) {
			return lessonField + field, "the endpoint refused " + field + "; sent without it"
		}
	}
	switch {
	case req.Temperature != nil && saysUnsupported(text) && strings.Contains(text, "temperature"):
		return lessonNoTemperature, p.model + " refused temperature " + strconv.FormatFloat(*req.Temperature, 'g', -1, 64) + "; sent without it"
	case p.sentEffort && containsAny(text, "reasoning", "effort", "think", "chat_template_kwargs", "'"+req.Effort+"'", `"`+req.Effort+`"`):
		return lessonEffort + req.Effort, p.model + " refused reasoning effort " + req.Effort + "; sent without it, and will be from now on"
	}
	return "", ""
}

// namesField reports whether text has field as a word of its own. A field that
// is also an everyday word counts only in quotes, in a path or as the first word.
func namesField(text, field string) bool {
	if strings.Contains(field, "_") {
		return strings.Contains(text, field)
	}
	return strings.HasPrefix(strings.TrimSpace(text), field) ||
		containsAny(text, "'"+field+"'", `"`+field+`"`, "`"+field+"`", "."+field, ": "+field)
}
