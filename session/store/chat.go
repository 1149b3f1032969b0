package store

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/attached"
)

// Info is what a listing shows of a chat.
type Info struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	User    string    `json:"user,omitempty"`
	Model   string    `json:"model,omitempty"` // the one that answered last
	Turns   int       `json:"turns"`           // prompts, on all branches
	Created time.Time `json:"created,omitzero"`
	Updated time.Time `json:"updated,omitzero"`
	// Folder is where the chat began. An imported one has none.
	Folder string `json:"folder,omitempty"`
	// Cost covers all branches, and CostEstimated says that some of it comes from a listed price.
	Cost          provider.Cost `json:"cost,omitzero"`
	CostEstimated bool          `json:"cost_estimated,omitempty"`
}

// A Chat is a whole history tree.
type Chat struct {
	Info
	// Leaf is the last entry of the current branch.
	Leaf string `json:"leaf"`
	// Entries are in the order in which they were added, so parents come first.
	Entries []session.Entry `json:"entries"`
	// Attachments are the chat's experiments and what they cost. Only a whole chat has them.
	Attachments []Attachment `json:"attachments,omitempty"`
}

// NewChat returns an empty chat with a new ID. A store holds nothing of it
// until its first entry is recorded.
func NewChat(user string) Chat {
	return Chat{Info: Info{ID: newID(), User: user}}
}

func newID() string { return strings.ToLower(rand.Text()[:12]) }

// Snapshot returns a conversation whole, saved or not. It may wait for the disk.
func Snapshot(conversation *session.Conversation) Chat {
	var chat Chat
	if path := conversation.Outline(); len(path) > 0 {
		chat.Leaf = path[len(path)-1].ID
	}
	chat.ID, chat.Entries = conversation.ID(), conversation.Entries()
	chat.describe()
	return chat
}

// describe fills in what the entries tell of the chat, but for a title that it has.
func (c *Chat) describe() {
	c.Turns = 0
	for _, entry := range c.Entries {
		c.count(entry, true)
		if c.Created.IsZero() {
			c.Created = entry.Created
		}
		if entry.Created.After(c.Updated) {
			c.Updated = entry.Created
		}
	}
}

// count takes account of one entry.
func (i *Info) count(entry session.Entry, added bool) {
	if entry.Kind == session.KindReply && entry.Model != nil {
		i.Model = entry.Model.Name
	}
	if !added {
		return
	}
	switch {
	case entry.Kind == session.KindPrompt:
		if i.AwaitsTitle() {
			i.Title = titleFrom(entry.Message.Content)
		}
		i.Turns++
	case entry.Kind == session.KindManual && entry.Tool != nil && i.Title == "":
		i.Title = titleFrom(callTitle + entry.Tool.Name)
	}
}

// AwaitsTitle reports whether the next prompt names the chat. A title from a call by hand stands only until there is one.
func (i Info) AwaitsTitle() bool {
	return i.Title == "" || i.Turns == 0 && strings.HasPrefix(i.Title, callTitle)
}

const (
	callTitle      = "/call "
	titleLength    = 72  // characters of a title that is taken from a prompt
	maxTitleLength = 200 // characters of any title
)

// titleFrom makes a title of a prompt's first words.
func titleFrom(prompt string) string {
	prompt = attached.Typed(strings.TrimSpace(prompt))
	title := []rune(oneLine(prompt[:min(len(prompt), 8*titleLength)]))
	if len(title) <= titleLength {
		return string(title)
	}
	cut := string(title[:titleLength-1])
	if space := strings.LastIndexByte(cut, ' '); space > len(cut)/2 {
		cut = cut[:space]
	}
	return cut + "…"
}

func oneLine(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, ""), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	})
	return strings.Join(words, " ")
}

// Path returns the current branch, from its first entry to the leaf.
func (c Chat) Path() []session.Entry {
	var path []session.Entry
	wanted := c.Leaf
	for _, entry := range slices.Backward(c.Entries) {
		if entry.ID == wanted {
			path = append(path, entry)
			wanted = entry.Parent
		}
	}
	slices.Reverse(path)
	return path
}
