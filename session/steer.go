package session

import "context"

// An inbox holds the messages that wait for a running turn's next model call.
type inbox struct {
	open    bool
	prompts []Prompt
}

// Steer adds a message to the running turn. The model gets it with its next request, after the results of any
// calls under way, and a turn that was about to end continues in order to answer it. Steer reports false if no
// turn is running; use [Conversation.Send] then. The prompt's Tools are ignored.
func (c *Conversation) Steer(prompt Prompt) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inbox.open {
		c.inbox.prompts = append(c.inbox.prompts, prompt)
	}
	return c.inbox.open
}

func (c *Conversation) openInbox() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inbox = inbox{open: true}
}

func (c *Conversation) closeInbox() (unsent []Prompt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	unsent, c.inbox = c.inbox.prompts, inbox{}
	return unsent
}

// closeInboxIfEmpty looks and closes in one step, so that no message slips in behind a turn's answer.
func (c *Conversation) closeInboxIfEmpty() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inbox.open = len(c.inbox.prompts) > 0
	return !c.inbox.open
}

// takeSteering adds the waiting messages to the history, unless the turn has been stopped.
// It reports whether there were some, and all of them were refused.
func (t *turn) takeSteering(ctx context.Context) (allRefused bool) {
	if ctx.Err() != nil {
		return false
	}
	t.conv.mu.Lock()
	prompts := t.conv.inbox.prompts
	t.conv.inbox.prompts = nil
	t.conv.mu.Unlock()
	allRefused = len(prompts) > 0
	for _, prompt := range prompts {
		e := prompt.entry()
		e.Steered = true
		if err := t.admitPrompt(ctx, e); err != nil {
			t.note("Your message was not sent: " + err.Error())
		} else {
			allRefused = false
		}
	}
	if len(prompts) > 0 {
		t.save()
	}
	return allRefused
}
