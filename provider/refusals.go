package provider

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/lesson"
)

// A refusal is a failure, read against the request that met it.
type refusal struct {
	*Error
	req   Request
	text  string // all that the endpoint said, in lower case
	field string // the top-level field that it blames, if it names one
}

// readRefusal finds the blame for a failure of the request that p has encoded.
func (p *plan) readRefusal(e *Error, req Request) refusal {
	r := refusal{Error: e, req: req, text: strings.ToLower(strings.TrimSpace(e.param + " " + e.Message))}
	if len(p.model) > len("reasoning") { // A model may well be called "vision" or "reasoning".
		r.text = strings.ReplaceAll(r.text, strings.ToLower(p.model), "")
	}
	if param := strings.ToLower(e.param); param != "" && param != "model" && !strings.Contains(param, " ") {
		r.field = param[:strings.IndexAny(param+".", ".[")]
		return r
	}
	first := len(r.text)
	for _, field := range p.sentFields {
		if at := fieldIndex(r.text, field); at >= 0 && at < first && field != "model" {
			r.field, first = field, at
		}
	}
	return r
}

// fieldIndex returns where text names a field, or -1. A field that is also an
// everyday word counts only in quotes, in a path, after a colon or as the first word.
func fieldIndex(text, field string) int {
	for start := 0; field != ""; start++ {
		at := strings.Index(text[start:], field)
		if at < 0 {
			break
		}
		start += at
		before, after := " "+text[:start], text[start+len(field):]+"  "
		previous := before[len(before)-1]
		if isNameRune(rune(previous)) || isNameRune(rune(after[0])) {
			continue
		}
		opensPath := after[0] == '[' || after[0] == '.' && after[1] != ' '
		leads := (start == 0 || strings.HasSuffix(before, ": ")) && field != "input" // "Input should be…" is about any field.
		if opensPath || leads || strings.Contains(field, "_") || strings.IndexByte("'\"`.", previous) >= 0 {
			return start
		}
	}
	return -1
}

// mayConcern reports whether the refusal blames one of the fields, or none at all.
func (r refusal) mayConcern(fields ...string) bool {
	return r.field == "" || slices.Contains(fields, r.field)
}

// isInvalidRequest reports whether the endpoint found fault with the request's body.
func (e *Error) isInvalidRequest() bool {
	return e.Status == http.StatusBadRequest || e.Status == http.StatusUnprocessableEntity || e.Status == 0 && !e.retryable
}

// saysUnsupported reports whether a field is refused altogether, and not just for a value that is out of range.
func (r refusal) saysUnsupported() bool {
	return containsAny(r.text, "support", "permitted", "unknown", "unrecognized", "deprecated", "only be set")
}

// isCurable reports whether asking another way may help. A field that the user set is never changed.
func (r refusal) isCurable() bool {
	_, given := r.req.Params[r.field]
	return !given && !r.isBadCall() && slices.Contains([]ErrorKind{ErrRefused, ErrNotFound, ErrServer, ErrAuth}, r.Kind)
}

// cures returns the changes that may cure a refusal, the likeliest first.
func (p *plan) cures(r refusal) []cure {
	if !r.isCurable() {
		return nil
	}
	if r.Kind == ErrAuth {
		return p.abilityCures(r)
	}
	cures := append(p.format.cures(p, r), p.abilityCures(r)...)
	if r.isInvalidRequest() {
		cures = slices.Concat(cures, p.optionCures(r), p.replayCures(r), p.schemaCures(r), p.effortCures(r))
	}
	return cures
}

var refusesTools = lazyregexp.New(strings.NewReplacer("TOOLS", `(?:tools|tool[ _]use|(?:tool|function)[ _-]call(?:s|ing)?)`).Replace(
	`(?:(?:not|n't) support|unsupported|endpoints found that support)\W+(?:\w+\W+){0,2}TOOLS(?:$|[^\w.[]|\.(?:$| ))` +
		`|\bTOOLS[\W_]+(?:(?:param\w*|is|are|currently) )*(?:not[ _](?:currently |yet )?(?:supported|enabled|available|allowed)|unsupported|disabled)` +
		`|(?:unknown|unrecognized)(?: \w+){1,3}\W+tools(?:$|[^\w.[])|\btools: extra inputs|enable-auto-tool-choice|requires --jinja`))

// abilityCures handles what a model cannot do, which servers refuse under any status.
func (p *plan) abilityCures(r refusal) []cure {
	words, cause := r.text+" "+r.code, " ("+r.Message+")"
	switch {
	case len(p.sentImages) > 0 && strings.Contains(r.text, "image") && blamesAnImage(r.text):
		return []cure{{p.blockImages(r.text), "the endpoint refused an image, so the images that may be the cause are replaced by text descriptions" + cause, true}}
	case len(p.sentImages) > 0 && containsAny(" "+words, "image", " vision", "multimodal", "multi-modal", "content must be a string"):
		return []cure{{lesson: lesson.NoImages, notice: p.model + " refused an image, so each is replaced by a text description" + cause}}
	case len(p.sentTools) > 0 && refusesTools().MatchString(words):
		return []cure{{lesson: lesson.NoTools, notice: noToolsNotice(p.model, r.req) + cause}}
	case !p.StrictTurns && containsAny(r.text, "roles must alternate", "after role 'tool'", "with a length of 9"):
		return []cure{{lesson: lesson.StrictTurns, notice: "the endpoint wants turns that alternate and short call ids, so the request was reworded"}}
	}
	return nil
}

func noToolsNotice(model string, req Request) string {
	if req.TextTools {
		return model + " cannot take tools here, so they are described in the prompt"
	}
	return model + " cannot call tools here, so none are offered"
}

func (p *plan) optionCures(r refusal) (cures []cure) {
	for _, field := range p.optional {
		last := field[strings.LastIndexByte(field, '.')+1:]
		if _, given := r.req.Params[field]; !given && (fieldIndex(r.text, last) >= 0 || field == "stream_options" && strings.Contains(r.text, "include_usage")) {
			cures = append(cures, cure{lesson: lesson.NoField + field, notice: "the endpoint refused " + field + "; sent without it"})
		}
	}
	if r.req.Temperature != nil && r.mayConcern("temperature") && r.saysUnsupported() && strings.Contains(r.text, "temperature") {
		value := strconv.FormatFloat(*r.req.Temperature, 'g', -1, 64)
		cures = append(cures, cure{lesson: lesson.NoTemperature, notice: p.model + " refused temperature " + value + "; sent without it"})
	}
	return cures
}

func (p *plan) replayCures(r refusal) []cure {
	if p.sentReplay && containsAny(r.text, "signature", "encrypted", "reasoning_details", "thinking_blocks", "thinkchunk", "thinking chunk", "extra_content",
		"'reasoning' item", "of type 'reasoning'", "cannot be modified") {
		return r.reword(lesson.NoReplay)
	}
	return nil
}

func (r refusal) reword(how string) []cure {
	return []cure{{lesson: how, notice: "the endpoint refused the form of the request, so it was reworded (" + r.Message + ")"}}
}

func (p *plan) switchTo(api API) []cure {
	return []cure{{lesson: lesson.API + string(api), notice: p.model + " is not served in the " + string(p.format.api) + " format here; switched to " + string(api)}}
}
