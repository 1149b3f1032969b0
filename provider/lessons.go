package provider

import (
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/lesson"
)

// A LessonStore keeps what clients learn from refusals, so that a later client does
// not repeat the mistake. Keys and lessons are short, opaque texts without
// secrets. Its methods may be called from several goroutines at once.
type LessonStore interface {
	Recall(key string) (lessons []string)
	Remember(key string, lessons []string)
}

// modelKey names the endpoint and model, and holds no secret.
func (c *Client) modelKey() string {
	return c.secrets.String(c.base.Host+c.base.Path) + " " + c.model
}

func (c *Client) recall() lesson.Set {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lessons == nil {
		c.lessons = lesson.Set{}
		if c.store != nil {
			for _, stored := range c.store.Recall(c.modelKey()) {
				if lesson.Kept(stored) && (!c.apiChosen || !strings.HasPrefix(stored, lesson.API)) {
					c.lessons = append(c.lessons, stored)
				}
			}
		}
	}
	return c.lessons
}

func (c *Client) remember(learned ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	changed := false
	for _, each := range learned {
		if !c.lessons.Has(each) {
			c.lessons = c.lessons.With(each)
			changed = changed || lesson.Kept(each)
		}
	}
	if changed && c.store != nil {
		c.store.Remember(c.modelKey(), slices.DeleteFunc(slices.Clone(c.lessons), func(each string) bool { return !lesson.Kept(each) }))
	}
}
