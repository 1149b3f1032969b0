package session

import (
	"fmt"
	"slices"

	"github.com/triptych/triptych/provider"
)

// A tree is a history. Entries are added and their progress is updated, but none is removed.
// An entry is replaced, never changed in place, so a pointer to one may be read without a lock.
type tree struct {
	entries  []*Entry
	index    map[string]int
	children map[string][]string // by parent, oldest first
	path     []int               // from a root to the leaf
}

func newTree(entries []Entry, leaf string) (*tree, error) {
	t := &tree{
		entries: make([]*Entry, 0, len(entries)),
		index:   make(map[string]int, len(entries)), children: make(map[string][]string, len(entries)),
	}
	for i, e := range entries {
		if err := t.check(e); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		t.insert(markInterrupted(e))
	}
	if leaf == "" && len(entries) > 0 {
		leaf = entries[len(entries)-1].ID
	}
	if _, found := t.index[leaf]; !found && leaf != "" {
		return nil, fmt.Errorf("the leaf %q: %w", leaf, ErrNoEntry)
	}
	t.moveLeaf(leaf)
	return t, nil
}

func (t *tree) check(e Entry) error {
	_, repeated := t.index[e.ID]
	_, hasParent := t.index[e.Parent]
	switch {
	case e.ID == "" || repeated:
		return fmt.Errorf("its id %q is empty or used twice", e.ID)
	case e.Parent != "" && !hasParent:
		return fmt.Errorf("its parent %q does not come before it", e.Parent)
	}
	return nil
}

// markInterrupted ends an entry whose process ended before it did, and fills in the
// trace that its kind promises.
func markInterrupted(e Entry) Entry {
	isCall := e.Kind.IsCall()
	if isCall && e.Tool == nil {
		e.Tool = &ToolCall{}
	}
	if e.Kind == KindReply && e.Model == nil {
		e.Model = &ModelCall{}
	}
	switch {
	case !e.Status.Active():
	case !isCall:
		e.Status, e.Error = StatusStopped, "the program ended before the reply did"
	case e.Status == StatusRunning:
		e.fail(StatusUnknown, "outcome unknown: the program ended while this call was running, so it may or may not have taken effect")
	default:
		e.fail(StatusStopped, "not run: the program ended first")
	}
	return e
}

// fail ends a tool call with a reason that the model can read too.
func (e *Entry) fail(status Status, reason string) {
	e.Status, e.Error = status, reason
	e.Message.Role, e.Message.Content = provider.RoleTool, failureJSON(reason)
}

func (t *tree) insert(e Entry) {
	t.index[e.ID] = len(t.entries)
	t.entries = append(t.entries, &e)
	t.children[e.Parent] = append(t.children[e.Parent], e.ID)
}

// appendEntry adds e after the leaf and makes it the leaf.
func (t *tree) appendEntry(e Entry) Entry {
	e.ID, e.Parent = newID(), t.leaf()
	t.path = append(t.path, len(t.entries))
	t.insert(e)
	return e
}

func (t *tree) replace(e Entry) { t.entries[t.index[e.ID]] = &e }

func (t *tree) find(id string) (Entry, bool) {
	if i, found := t.index[id]; found {
		return *t.entries[i], true
	}
	return Entry{}, false
}

func (t *tree) leaf() string {
	if len(t.path) == 0 {
		return ""
	}
	return t.entries[t.path[len(t.path)-1]].ID
}

func (t *tree) moveLeaf(id string) {
	t.path = t.path[:0]
	for ; id != ""; id = t.entries[t.index[id]].Parent {
		t.path = append(t.path, t.index[id])
	}
	slices.Reverse(t.path)
}

// newestLeafUnder returns the entry at or below id that was added last.
func (t *tree) newestLeafUnder(id string) string {
	below := map[string]bool{id: true}
	for _, e := range t.entries[t.index[id]:] {
		if below[e.Parent] {
			below[e.ID], id = true, e.ID
		}
	}
	return id
}

// branchName names the last fork at which the path, or the entry that comes next,
// takes another way than the first. It is empty if there is none.
func (t *tree) branchName() string {
	child := ""
	for at := len(t.path) - 1; at >= -1; at-- {
		parent := ""
		if at >= 0 {
			parent = t.entries[t.path[at]].ID
		}
		// A child that was added right after its parent is its first.
		if at < 0 || at == len(t.path)-1 || t.path[at+1] != t.path[at]+1 {
			if earlier := t.branchesBefore(parent, child); earlier > 0 {
				return fmt.Sprint(parent, earlier)
			}
		}
		child = parent
	}
	return ""
}

func (t *tree) branchesBefore(parent, child string) (count int) {
	for _, id := range t.children[parent] {
		if id == child {
			break
		}
		// A call that failed before anything came leaves nothing to take back.
		if e, _ := t.find(id); e.Kind != KindReply || e.Status != StatusFailed || e.Message.Content != "" || len(t.children[id]) > 0 {
			count++
		}
	}
	return count
}

func (t *tree) pathEntries() []*Entry {
	path := make([]*Entry, len(t.path))
	for i, at := range t.path {
		path[i] = t.entries[at]
	}
	return path
}

func values(entries []*Entry) []Entry {
	copies := make([]Entry, len(entries))
	for i, e := range entries {
		copies[i] = *e
	}
	return copies
}
