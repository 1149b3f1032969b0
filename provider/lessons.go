package provider

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/triptych/triptych/provider/internal/jsonobj"
	"github.com/triptych/triptych/provider/internal/schema"
)

// A Memory keeps what clients learn from refusals, so that a later client does
// not repeat the mistake. Keys and lessons are short texts without secrets. Its
// methods may be called from several goroutines at once.
type Memory interface {
	Recall(key string) (lessons []string)
	Remember(key string, lessons []string)
}

// A lesson is one change to requests that cured a refusal.
const (
	lessonAPI          = "api="        // and the format that works
	lessonEffort       = "no-effort="  // and the refused level
	lessonField        = "no-field="   // and the refused field
	lessonMaxOutput    = "max-output=" // and the model's limit
	lessonOtherLimit   = "other-token-limit"
	lessonBudget       = "thinking-budget"
	lessonNoEcho       = "no-reasoning-echo"
	lessonAlwaysEcho   = "always-reasoning-echo"
	lessonStrictTurns  = "strict-turns"
	lessonSignedCalls  = "signed-calls"
	lessonPlainSchemas = "plain-schemas"

	// These take away something that the user asked for or would miss, so each
	// run finds them out, and says so, anew.
	lessonNoImages      = "~no-images"
	lessonNoTools       = "~no-tools"
	lessonNoReplay      = "~no-replay"
	lessonNoTemperature = "~no-temperature"
)

type lessons []string

func (l lessons) has(lesson string) bool { return slices.Contains(l, lesson) }

func (l lessons) with(lesson string) lessons { return append(slices.Clip(l), lesson) }

// value returns what follows prefix in the latest lesson that has it.
func (l lessons) value(prefix string) string {
	for _, lesson := range slices.Backward(l) {
		if value, ok := strings.CutPrefix(lesson, prefix); ok {
			return value
		}
	}
	return ""
}

// place names the endpoint and model, and holds no secret.
func (c *Client) place() string {
	return c.secrets.String(c.base.Host+c.base.Path) + " " + c.model
}

func (c *Client) recall() lessons {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lessons == nil {
		c.lessons = lessons{}
		if c.memory != nil {
			for _, lesson := range c.memory.Recall(c.place()) {
				if !c.chosen || !strings.HasPrefix(lesson, lessonAPI) {
					c.lessons = append(c.lessons, lesson)
				}
			}
		}
	}
	return c.lessons
}

func (c *Client) remember(learned lessons) {
	c.mu.Lock()
	defer c.mu.Unlock()
	passing := func(lesson string) bool { return strings.HasPrefix(lesson, "~") }
	changed := false
	for _, lesson := range learned {
		if !c.lessons.has(lesson) {
			c.lessons = c.lessons.with(lesson)
			changed = changed || !passing(lesson)
		}
	}
	if changed && c.memory != nil {
		c.memory.Remember(c.place(), slices.DeleteFunc(slices.Clone(c.lessons), passing))
	}
}

// A plan is how one attempt is worded: the provider's dialect, amended by lessons.
type plan struct {
	dialect
	api      API
	chosen   bool // the user picked the format
	provider string
	model    string
	origin   string // marks a Replay as made here
	lessons  lessons

	// Set while the request is encoded.
	ownNames   map[string]string // tools' names by the names that were sent
	optional   []string          // fields that we added and can do without
	sentEffort bool
	sentEcho   bool
	sentReplay bool
}

func (c *Client) plan(known lessons) *plan {
	p := &plan{
		dialect:  c.profile.dialect,
		api:      cmp.Or(API(known.value(lessonAPI)), c.api),
		chosen:   c.chosen,
		provider: c.profile.Name,
		model:    c.model,
		lessons:  known,
	}
	p.origin = string(p.api) + " " + c.place()
	p.completionTokens = p.completionTokens != known.has(lessonOtherLimit)
	p.strictTurns = p.strictTurns || known.has(lessonStrictTurns)
	p.signedCalls = p.signedCalls || known.has(lessonSignedCalls)
	if known.has(lessonNoEcho) {
		p.echo = echoNever
	} else if known.has(lessonAlwaysEcho) {
		p.echo = echoAlways
	}
	if known.has(lessonPlainSchemas) {
		p.schemas = schema.Plain
	}
	return p
}

// may reports whether an optional field is still welcome, and notes its use.
func (p *plan) may(field string) bool {
	if p.lessons.has(lessonField + field) {
		return false
	}
	p.optional = append(p.optional, field)
	return true
}

// offer adds an optional field to body unless it was refused before.
func (p *plan) offer(body *jsonobj.Object, field, raw string) {
	if p.may(field) {
		body.SetRaw(field, raw)
	}
}

var outputLimit = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`max_tokens: \d+ > (\d+)`) })

// learn returns the change that may cure a failure of the request that p has
// encoded, and the words to tell the user; or nothing.
func (p *plan) learn(e *Error, req Request) (lesson, notice string) {
	if e.Kind != ErrRefused && e.Kind != ErrNotFound && e.Kind != ErrServer {
		return "", ""
	}
	// A model may well be called "vision" or "reasoning".
	text := strings.ToLower(e.param + " " + e.Message)
	if len(p.model) > len("reasoning") {
		text = strings.ReplaceAll(text, strings.ToLower(p.model), "")
	}
	if api := p.otherAPI(e, text); api != "" {
		return lessonAPI + string(api), p.model + " is not served in the " + string(p.api) + " format here; switched to " + string(api)
	}
	if lesson, notice = p.learnAbility(e, text, req); lesson != "" {
		return lesson, notice
	}
	if e.Status != http.StatusBadRequest && e.Status != http.StatusUnprocessableEntity && (e.Status != 0 || e.transient) {
		return "", ""
	}
	if lesson = p.learnHistory(text, req); lesson != "" {
		return lesson, "the endpoint refused the form of the request, so it was reworded (" + e.Message + ")"
	}
	return p.learnOption(text, req)
}

func (p *plan) otherAPI(e *Error, text string) API {
	switch {
	case e.transient:
	case p.api == APIChat && containsAny(text, "v1/responses", "responses api", "responses endpoint", "use /responses"):
		return APIResponses
	case p.api == APIResponses && containsAny(text, "chat/completions", "chat completions", "not supported with the responses api", "not support the responses api"):
		return APIChat
	case p.api == APIResponses && e.Status == http.StatusNotFound && !p.chosen && p.lessons.value(lessonAPI) == "" &&
		!containsAny(text+e.code, "model", "deployment", "item"):
		return APIChat // a gateway that has no such route
	}
	return ""
}

// learnAbility handles what local servers refuse under any status.
func (p *plan) learnAbility(e *Error, text string, req Request) (lesson, notice string) {
	switch {
	case hasImages(req.Messages) && !p.lessons.has(lessonNoImages) && containsAny(text, "image", "vision", "multimodal", "multi-modal", "content must be a string"):
		return lessonNoImages, p.model + " refused an image, so it gets a description of each (" + e.Message + ")"
	case len(req.Tools) > 0 && containsAny(text, "does not support tools", "support tool use", "enable-auto-tool-choice", "requires --jinja"):
		return lessonNoTools, p.model + " cannot call tools here, so none are offered (" + e.Message + ")"
	case !p.strictTurns && containsAny(text, "roles must alternate", "after role 'tool'", "with a length of 9"):
		return lessonStrictTurns, "the endpoint wants turns that alternate and short call ids, so the request was reworded"
	}
	return "", ""
}

func (p *plan) learnHistory(text string, req Request) string {
	switch {
	case p.api == APIChat && containsAny(text, "thought_signature", "thought signature") && !p.signedCalls:
		return lessonSignedCalls
	case p.api == APIChat && strings.Contains(text, "reasoning_content") && containsAny(text, "passed back", "missing", "required"):
		return lessonAlwaysEcho
	case p.sentEcho && (strings.Contains(text, "reasoning_content") || strings.Contains(text, "reasoning") && strings.Contains(text, "messages")):
		return lessonNoEcho
	case p.sentReplay && containsAny(text, "signature", "encrypted", "reasoning_details", "thinking_blocks", "extra_content", "'reasoning' item", "of type 'reasoning'"):
		return lessonNoReplay
	case len(req.Tools) > 0 && containsAny(text, "schema", "pattern", "grammar", "too many states") && p.schemas != schema.Plain:
		return lessonPlainSchemas
	}
	return ""
}

func (p *plan) learnOption(text string, req Request) (lesson, notice string) {
	for _, field := range p.optional {
		last := field[strings.LastIndexByte(field, '.')+1:]
		if _, given := req.Params[field]; !given && (namesField(text, last) || field == "stream_options" && strings.Contains(text, "include_usage")) {
			return lessonField + field, "the endpoint refused " + field + "; sent without it"
		}
	}
	unsupported := containsAny(text, "support", "permitted", "unknown", "unrecognized", "deprecated", "only be set")
	limit := outputLimit().FindStringSubmatch(text)
	switch {
	case p.api == APIMessages && limit != nil && req.MaxTokens == 0:
		return lessonMaxOutput + limit[1], p.model + " writes at most " + limit[1] + " tokens; asked for that many"
	case p.api == APIChat && req.MaxTokens > 0 && unsupported && containsAny(text, "max_tokens", "max_completion_tokens"):
		return lessonOtherLimit, "the endpoint refused the token limit's name; sent it under the other one"
	case req.Temperature != nil && unsupported && strings.Contains(text, "temperature"):
		return lessonNoTemperature, p.model + " refused temperature " + strconv.FormatFloat(*req.Temperature, 'g', -1, 64) + "; sent without it"
	case p.sentEffort && p.api == APIMessages && !p.lessons.has(lessonBudget) && req.Effort != "none" && containsAny(text, "adaptive", "output_config", "effort", "budget_tokens"):
		return lessonBudget, p.model + " takes no effort level; gave it a thinking budget instead"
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
