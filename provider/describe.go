package provider

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/triptych/triptych/provider/lesson"
	"github.com/triptych/triptych/provider/profiles"
)

const (
	describeTimeout  = 2 * time.Second
	maxMissedLookUps = 2
	maxTools         = 128 // OpenAI's and Groq's limit, and so that of many gateways
)

// A description is what a client knows about its model.
type description struct {
	asking sync.Mutex // held during a look-up, so that parallel callers share one

	mu     sync.Mutex
	asked  bool
	missed int // look-ups that found the endpoint down or too busy
	found  findings
	err    error
	window int // from an overflow, which outranks what the endpoint lists
}

func (d *description) overflowed(window int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.window = cmp.Or(window, d.window)
}

// answered notes a reply. Ollama and LM Studio may know the window only once the
// model is loaded, so they are asked again, as is an endpoint that was down.
func (d *description) answered() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if style := d.found.style; d.found.Window == 0 && (style == profiles.DescribeOllama || style == profiles.DescribeLMStudio) {
		d.asked = false
	}
	if d.asked && errors.Is(d.err, ErrUnreachable) {
		d.missed++
		d.asked = d.missed > maxMissedLookUps
	}
}

// findings are what a look-up learns.
type findings struct {
	ModelInfo
	style   profiles.DescribeStyle // as the endpoint turned out to be
	lessons lesson.Set             // what the endpoint has said that it would refuse
}

// server returns the profile of the server as far as it is known, and what it has told of the model.
func (c *Client) server() (profiles.Profile, lesson.Set) {
	c.description.mu.Lock()
	found := c.description.found
	c.description.mu.Unlock()
	if found.style != c.profile.Dialect.Describe {
		if recognised, ok := profiles.Described(found.style); ok {
			return recognised, found.lessons
		}
	}
	return c.profile, found.lessons
}

// learnAbilities asks the endpoint what would change the request, before it is made.
func (c *Client) learnAbilities(ctx context.Context, req Request, observe func(Event)) error {
	// Plain HTTP means a server of the user's own, which is near and may be of any kind.
	mayBeLocal := c.profile.Name == "" && (c.base.Scheme == "http" || req.Effort == "none" || req.ThinkingBudget > 0)
	if !mayBeLocal && !c.profile.Local && c.profile.Dialect.Describe != profiles.DescribeAnthropic && !hasImages(req.Messages) {
		return nil
	}
	info, _ := c.Describe(ctx) // If it fails, the request finds out.
	server, _ := c.server()
	lacks := func(ability, notice string) {
		if !c.recall().Has(ability) {
			c.remember(ability)
			observe(Notice{notice})
		}
	}
	if info.Vision == Unsupported && hasImages(req.Messages) {
		lacks(lesson.NoImages, c.model+" cannot see images, so each is replaced by a text description")
	}
	style := server.Dialect.Describe
	if info.Tools == Unsupported && len(req.Tools) > 0 && req.TextTools && (style == profiles.DescribeLlama || style == profiles.DescribeOllama) {
		lacks(lesson.NoTools, noToolsNotice(c.model, req))
	}
	if style == profiles.DescribeOllama && info.Window == 0 {
		return c.checkOllamaWindow(ctx, req)
	}
	return nil
}

// Describe implements [Describer]. Along with an error it returns what is known
// without asking.
func (c *Client) Describe(ctx context.Context) (ModelInfo, error) {
	d := &c.description
	d.asking.Lock()
	defer d.asking.Unlock()
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.asked {
		d.mu.Unlock()
		limited, cancel := context.WithTimeout(ctx, describeTimeout)
		found, err := c.lookUp(limited)
		cancel()
		err = c.explained(err)
		d.mu.Lock()
		d.found, d.err, d.asked = found, err, ctx.Err() == nil
	}
	info := d.found.ModelInfo
	info.ID, info.Window = c.model, cmp.Or(d.window, info.Window, c.window)
	if c.profile.Name != "anthropic" {
		info.MaxTools = maxTools
	}
	return c.withCatalog(info), d.err
}

func (c *Client) explained(err error) error {
	if failure, ok := errors.AsType[*Error](err); ok {
		c.explain(failure)
	}
	return err
}
