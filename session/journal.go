package session

import (
	"context"
	"errors"
	"slices"
)

// An Archive keeps a conversation as a [Recorder] does, and gives entries back,
// so that they need not stay in memory.
type Archive interface {
	// Calls of Save never overlap, and ctx limits only how long one waits. Save keeps any entry that it cannot
	// write, so that Load finds it and a later Save retries it.
	Save(ctx context.Context, changes Changes) error
	// Load returns an entry as Save was last given it. It may be called at any time.
	Load(ctx context.Context, id string) (Entry, error)
}

// Changes are what is new to an [Archive].
type Changes struct {
	// Entries are added, parents first, or replace those with their IDs.
	Entries []Entry
	// Leaf is where the path ends after them. It is empty if that has not changed.
	Leaf string
	// RetryAll asks for even what the archive has put off to be tried now.
	RetryAll bool
}

// ErrArchiveEmpty is for [Archive.Save] to return when it has lost the earlier entries. It is then given every
// entry again, some of them shortened as by [Entry.Light].
var ErrArchiveEmpty = errors.New("the chat is no longer stored")

// A journal is what the recorder or archive has yet to be told.
type journal struct {
	recorder  Recorder
	archive   Archive
	unsaved   []string // entry IDs, parents first
	leafMoved bool
	failing   bool // guarded by Conversation.saving
	// loaded holds the IDs of the entries that are archived and whose messages are in memory too.
	loaded map[string]bool
}

func (j *journal) mark(id string) {
	delete(j.loaded, id)
	if (j.recorder != nil || j.archive != nil) && !slices.Contains(j.unsaved, id) {
		j.unsaved = append(j.unsaved, id)
	}
}

// Save tries again to save whatever could not be saved before. Call it before
// leaving a conversation. It returns nil once all is safe.
func (c *Conversation) Save(ctx context.Context) error {
	c.saving.Lock()
	defer c.saving.Unlock()
	err := c.handOver(ctx, true)
	c.journal.failing = err != nil
	return err
}

// saveChanges brings the recorder or archive up to date. When saves keep failing, it returns only the first error.
func (c *Conversation) saveChanges(ctx context.Context) error {
	c.saving.Lock()
	defer c.saving.Unlock()
	err := c.handOver(ctx, false)
	alreadyFailing := c.journal.failing
	if c.journal.failing = err != nil; alreadyFailing {
		return nil
	}
	return err
}

func (c *Conversation) handOver(ctx context.Context, retryAll bool) error {
	c.mu.Lock()
	entries, leaf := make([]*Entry, len(c.journal.unsaved)), ""
	for i, id := range c.journal.unsaved {
		entries[i] = c.tree.entries[c.tree.index[id]]
	}
	if c.journal.leafMoved {
		leaf = c.tree.leaf()
	}
	c.journal.unsaved, c.journal.leafMoved = nil, false
	c.mu.Unlock()

	switch {
	case c.journal.archive != nil:
		return c.archive(ctx, entries, Changes{values(entries), leaf, retryAll})
	case c.journal.recorder != nil:
		return c.record(entries, leaf)
	}
	return nil
}

// record leaves what the recorder did not take in the journal.
func (c *Conversation) record(entries []*Entry, leaf string) (err error) {
	for len(entries) > 0 && err == nil {
		if err = c.journal.recorder.Record(*entries[0]); err == nil {
			entries = entries[1:]
		}
	}
	if err == nil && leaf != "" {
		err = c.journal.recorder.MoveLeaf(leaf)
	}
	if err == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	later := c.journal.unsaved
	c.journal.unsaved, c.journal.leafMoved = nil, c.journal.leafMoved || leaf != ""
	for _, e := range entries {
		c.journal.unsaved = append(c.journal.unsaved, e.ID)
	}
	for _, id := range later {
		c.journal.mark(id)
	}
	return err
}

// archive hands entries over, and lets go of all but the messages of those that have ended.
func (c *Conversation) archive(ctx context.Context, entries []*Entry, changes Changes) error {
	err := c.journal.archive.Save(ctx, changes)
	if errors.Is(err, ErrArchiveEmpty) {
		c.mu.Lock()
		changes.Entries, changes.Leaf = values(c.tree.entries), c.tree.leaf()
		c.mu.Unlock()
		err = c.journal.archive.Save(ctx, changes)
	}
	for _, e := range entries {
		switch {
		case e.Status.Active():
		case e.Kind.IsCall() && e.Kind != KindResult: // No request needs it.
			c.hold(e, e.Light())
		default:
			c.hold(e, e.withoutTrace())
		}
	}
	return err
}

// hold keeps another form of an archived entry in memory, unless the entry has changed meanwhile.
func (c *Conversation) hold(old *Entry, form Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tree.entries[c.tree.index[old.ID]] != old {
		return
	}
	c.tree.replace(form)
	if c.journal.loaded == nil {
		c.journal.loaded = map[string]bool{}
	}
	c.journal.loaded[old.ID] = true
}

// loadWindow loads the whole entries that the plan's request needs into its path, and releases all others from
// memory. It reports whether it changed the path.
func (t *turn) loadWindow(ctx context.Context, p plan) (changed bool) {
	needed := make(map[string]bool, len(p.view.entries)+2)
	for _, e := range p.view.entries {
		needed[e.ID] = true
	}
	for i, e := range p.path {
		if e.Kind == KindSystem || e == p.view.summary {
			needed[e.ID] = true
		}
		if e.WholeSize != nil && needed[e.ID] && (e.WholeSize.Shortened || len(e.Message.Images) < p.images[e.ID]) {
			p.path[i], changed = t.loadMessage(ctx, e), true
		}
	}
	t.conv.unloadExcept(needed, p.images)
	return changed
}

func (t *turn) loadMessage(ctx context.Context, light *Entry) *Entry {
	e, err := t.conv.load(ctx, *light)
	if err != nil {
		if !t.toldUnreadable && ctx.Err() == nil {
			t.toldUnreadable = true
			t.emit(Warning{Err: err})
		}
		return &e
	}
	if e.Status != light.Status { // Another process has ended it since the chat was opened.
		t.emit(Updated{Entry: e.clone()})
	}
	if t.conv.journal.archive != nil {
		t.conv.hold(light, e.withoutTrace())
	}
	return &e
}

func (c *Conversation) unloadExcept(needed map[string]bool, images imageSet) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id := range c.journal.loaded {
		switch e := c.tree.entries[c.tree.index[id]]; {
		case !needed[id]:
			c.tree.replace(e.Light())
			delete(c.journal.loaded, id)
		case len(e.Message.Images) > 0 && images[id] == 0:
			bare := *e
			bare.Message.Images, bare.WholeSize = nil, new(e.Size())
			c.tree.replace(bare)
		}
	}
}
