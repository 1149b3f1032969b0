package provider

import (
	"slices"
	"strings"
)

// A LessonStore keeps what clients learn from refusals, so that a later client does
// not repeat the mistake. Keys and lessons are short, opaque texts without
// secrets. Its methods may be called from several goroutines at once.
type LessonStore interface {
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
	lessonBadImages     = "~bad-images=" // and the mark of each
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

// modelKey names the endpoint and model, and holds no secret.
func (c *Client) modelKey() string {
	return c.secrets.String(c.base.Host+c.base.Path) + " " + c.model
}

func (c *Client) recall() lessons {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lessons == nil {
		c.lessons = lessons{}
		if c.store != nil {
			for _, lesson := range c.store.Recall(c.modelKey()) {
				if !c.apiChosen || !strings.HasPrefix(lesson, lessonAPI) {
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
	perRun := func(lesson string) bool { return strings.HasPrefix(lesson, "~") }
	changed := false
	for _, lesson := range learned {
		if !c.lessons.has(lesson) {
			c.lessons = c.lessons.with(lesson)
			changed = changed || !perRun(lesson)
		}
	}
	if changed && c.store != nil {
		c.store.Remember(c.modelKey(), slices.DeleteFunc(slices.Clone(c.lessons), perRun))
	}
}
