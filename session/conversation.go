package session

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Conversation is one chat with an [Agent]. It is safe for concurrent use and
// runs one turn at a time. Methods that take no context never wait, except Switch.
type Conversation struct {
	id, user string

	mu      sync.Mutex
	agent   Agent
	tree    *tree
	journal journal
	busy    bool
	inbox   inbox
	// overflowed holds the windows that overflows have shown, by model.
	overflowed map[string]int

	// Only the turn that has claimed the conversation touches these.
	late        []string // servers that a turn has already gone on without
	lastSent    sentBody
	searchNoted bool // the user has been told of tool_search

	// streaming is the reply that is arriving, if any.
	streaming atomic.Pointer[stream]

	// saving is held while the recorder works, and mu is not, so that reading never waits for a disk.
	saving sync.Mutex
}

// A journal is what the recorder has yet to be told.
type journal struct {
	recorder  Recorder
	unsaved   []string // entry IDs, parents first
	leafMoved bool
	failing   bool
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
func (c *Conversation) Path() []Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tree.pathEntries()
}

// Entries returns the entries of all branches, in the order that they were added.
func (c *Conversation) Entries() []Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.tree.entries)
}

// Entry finds an entry on any branch.
func (c *Conversation) Entry(id string) (Entry, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tree.find(id)
}

// Messages returns the current branch as messages, whole even where the model now gets a summary.
func (c *Conversation) Messages() Messages { return transcript(c.Agent(), c.Path()) }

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
	return c.save()
}

func (c *Conversation) lookUp(id string) (Entry, error) {
	e, found := c.Entry(id)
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
	c.journal.mark(e.ID)
	return e.clone()
}

func (c *Conversation) replace(e Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tree.replace(e.clone())
	c.journal.mark(e.ID)
}

func (c *Conversation) moveLeaf(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tree.moveLeaf(id)
	c.journal.leafMoved = true
}

func (j *journal) mark(id string) {
	if j.recorder != nil && !slices.Contains(j.unsaved, id) {
		j.unsaved = append(j.unsaved, id)
	}
}

// save brings the recorder up to date. Of a run of failures it returns the first.
func (c *Conversation) save() error {
	c.saving.Lock()
	defer c.saving.Unlock()

	c.mu.Lock()
	recorder, ids, leafMoved, leaf := c.journal.recorder, c.journal.unsaved, c.journal.leafMoved, c.tree.leaf()
	c.journal.unsaved, c.journal.leafMoved = nil, false
	entries := make([]Entry, len(ids))
	for i, id := range ids {
		entries[i], _ = c.tree.find(id)
	}
	c.mu.Unlock()
	if recorder == nil {
		return nil
	}

	var err error
	for _, e := range entries {
		if err = recorder.Record(e); err != nil {
			break
		}
		ids = ids[1:]
	}
	if err == nil && leafMoved && leaf != "" {
		err = recorder.MoveLeaf(leaf)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	alreadyFailing := c.journal.failing
	if c.journal.failing = err != nil; err == nil {
		return nil
	}
	later := c.journal.unsaved
	c.journal.unsaved, c.journal.leafMoved = ids, c.journal.leafMoved || leafMoved
	for _, id := range later {
		c.journal.mark(id)
	}
	if alreadyFailing {
		return nil
	}
	return err
}
