package session

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/triptych/triptych/provider"
)

// A Conversation is one chat with an [Agent]. It is safe for concurrent use and
// runs one turn at a time. Methods that take no context never wait, except Switch
// and, with an [Archive], those that give whole entries or messages.
type Conversation struct {
	id, user string

	mu      sync.Mutex
	agent   Agent
	tree    *tree
	journal journal
	busy    bool
	inbox   inbox
	// learnt holds what overflows have shown, by model.
	learnt map[string]learntLimits
	// expenses is nil once a model call has changed it; charged is what the running turn has yet to count.
	expenses []Expense
	charged  provider.Usage

	// Only the turn that has claimed the conversation touches these.
	late        []string // servers that a turn has already gone on without
	lastSent    sentBody
	unpriced    string // the model whose cost was last said to be unknown
	searchNoted bool   // the user has been told of tool_search
	opened      bool   // PhaseOpen has been reviewed
	opening     string // its context, until a prompt takes it along

	// readerOffered says that a request has had cause to offer read_result.
	readerOffered atomic.Bool
	// streaming is the reply that is arriving, if any.
	streaming atomic.Pointer[stream]

	// saving is held while the recorder works, and mu is not, so that reading never waits for a disk.
	saving sync.Mutex
}

// ID names the conversation, in a store and to a remote agent.
func (c *Conversation) ID() string { return c.id }

// Agent returns the settings in force.
func (c *Conversation) Agent() Agent {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.agent
}

// SetAgent changes the model or any other setting, from the next turn on.
func (c *Conversation) SetAgent(agent Agent) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.agent = agent
}

// Path returns the current branch, oldest first.
func (c *Conversation) Path() []Entry { return values(c.loadAll(c.heldPath())) }

// heldPath returns the current branch as it is in memory, where entries may be light.
func (c *Conversation) heldPath() []*Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tree.pathEntries()
}

// Entries returns the entries of all branches, in the order that they were added.
func (c *Conversation) Entries() []Entry {
	c.mu.Lock()
	held := slices.Clone(c.tree.entries)
	c.mu.Unlock()
	return values(c.loadAll(held))
}

// Entry finds an entry on any branch.
func (c *Conversation) Entry(id string) (Entry, bool) {
	e, err := c.lookUp(id)
	if err != nil {
		return Entry{}, false
	}
	return *c.loadAll([]*Entry{&e})[0], true
}

// Messages returns the current branch as messages, whole even where the model now gets a summary.
func (c *Conversation) Messages() Messages {
	path := c.loadAll(c.heldPath())
	return withSystem(c.Agent(), path, messagesOf(modelEntries(path)))
}

// Branches returns the IDs of an entry and its alternatives, oldest first.
func (c *Conversation) Branches(id string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, found := c.tree.find(id)
	if !found {
		return nil
	}
	return slices.Clone(c.tree.children[e.Parent])
}

func (c *Conversation) branchName() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tree.branchName()
}

// Switch makes the newest branch through an entry the current one, and tells the recorder.
func (c *Conversation) Switch(id string) error {
	if err := c.claim(); err != nil {
		return err
	}
	defer c.release()
	if _, err := c.lookUp(id); err != nil {
		return err
	}
	c.mu.Lock()
	leaf := c.tree.newestLeafUnder(id)
	c.mu.Unlock()
	c.moveLeaf(leaf)
	// Nothing can cancel a switch, so it leaves a busy archive for the next save.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return c.saveChanges(ctx)
}

// lookUp finds an entry as it is in memory, where it may be light.
func (c *Conversation) lookUp(id string) (Entry, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, found := c.tree.find(id)
	if !found {
		return Entry{}, fmt.Errorf("%w: %q", ErrNoEntry, id)
	}
	return e, nil
}

func (c *Conversation) claim() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.busy {
		return ErrBusy
	}
	c.busy = true
	return nil
}

func (c *Conversation) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy = false
}

func (c *Conversation) appendEntry(e Entry) Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.Created = time.Now()
	e = c.tree.appendEntry(e.clone())
	if e.Model != nil {
		c.expenses = nil
	}
	c.journal.mark(e.ID)
	// A recorder moves its leaf to each new entry by itself.
	c.journal.leafMoved = c.journal.leafMoved || c.journal.archive != nil
	return e.clone()
}

func (c *Conversation) replace(e Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tree.replace(e.clone())
	if e.Model != nil {
		c.expenses = nil
	}
	c.journal.mark(e.ID)
}

func (c *Conversation) moveLeaf(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tree.moveLeaf(id)
	c.journal.leafMoved = true
}
