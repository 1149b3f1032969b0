package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session"
)

const (
	exportFormat  = "triptych-chat"
	exportVersion = 1
	maxIDLength   = 64
)

// exported is the file that WriteJSON writes.
type exported struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Info
	Leaf string `json:"leaf"`
}

// WriteJSON writes the chat whole, branches, traces and experiments included, an entry to a
// line, in the form that [Parse] reads.
func (c Chat) WriteJSON(w io.Writer) error {
	c.Folder = "" // It is of no use on another machine, and may name its owner.
	var buffer bytes.Buffer
	encoder := jsontext.NewEncoder(&buffer)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(exported{exportFormat, exportVersion, c.Info, c.Leaf}); err != nil {
		return err
	}
	buffer.Truncate(buffer.Len() - len("\n}\n"))
	if err := writeList(w, &buffer, "entries", c.Entries); err != nil {
		return err
	}
	if len(c.Attachments) > 0 {
		if err := writeList(w, &buffer, "attachments", c.Attachments); err != nil {
			return err
		}
	}
	buffer.WriteString("\n}\n")
	_, err := buffer.WriteTo(w)
	return err
}

// writeList writes what the buffer holds and then a list, an item to a line. The list's end stays in the buffer.
func writeList[T session.Entry | Attachment](w io.Writer, buffer *bytes.Buffer, name string, items []T) error {
	fmt.Fprintf(buffer, ",\n  %q: [", name)
	encoder := jsontext.NewEncoder(buffer)
	for i, item := range items {
		if i > 0 {
			buffer.WriteByte(',')
		}
		buffer.WriteString("\n    ")
		if err := encoder.Encode(item); err != nil {
			return err
		}
		buffer.Truncate(buffer.Len() - len("\n"))
		if _, err := buffer.WriteTo(w); err != nil {
			return err
		}
	}
	buffer.WriteString("\n  ]")
	return nil
}

// Parse reads a chat from what [Chat.WriteJSON] wrote, from an array of OpenAI
// messages, or from an object that has one under "messages". It returns all of
// the chat or an error that says what is wrong and where.
func Parse(data []byte) (Chat, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var file struct {
		Format   string
		Version  json.RawMessage // other programs' files have versions of any type
		Messages rawSlice
	}
	var chat Chat
	switch start := bytes.TrimSpace(data); {
	case len(start) == 0:
		return Chat{}, errors.New("it is empty")
	case start[0] == '[':
		if err := json.Unmarshal(data, &file.Messages); err != nil {
			return Chat{}, withLine(data, err)
		}
		return parseMessages(file.Messages)
	case start[0] != '{':
		return Chat{}, errors.New(`it is not JSON; give the output of "sessions export ID --json", or an array of OpenAI messages`)
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return Chat{}, withLine(data, err)
	}
	switch {
	case file.Format != exportFormat && file.Messages != nil:
		return parseMessages(file.Messages)
	case file.Format != exportFormat:
		return Chat{}, errors.New(`it is neither an exported chat nor OpenAI messages: it has no "format": "` + exportFormat + `" and no "messages"`)
	case string(file.Version) != strconv.Itoa(exportVersion):
		return Chat{}, fmt.Errorf("it was %w (version %.20s); upgrade triptych to import it", ErrNewer, file.Version)
	}
	if err := json.Unmarshal(data, &chat); err != nil {
		return Chat{}, withLine(data, err)
	}
	if err := chat.check(); err != nil {
		return Chat{}, err
	}
	return chat, nil
}

// A rawSlice is a json.RawMessage that points into the input, which may be too large to copy.
type rawSlice []byte

func (r *rawSlice) UnmarshalJSON(data []byte) error {
	*r = data
	return nil
}

func parseMessages(data []byte) (Chat, error) {
	var items []rawSlice
	if err := json.Unmarshal(data, &items); err != nil {
		return Chat{}, errors.New(`"messages" is not an array`)
	}
	messages := make(session.Messages, len(items))
	for i, item := range items {
		if item[0] != '{' {
			return Chat{}, fmt.Errorf(`message %d is not an object with a "role"`, i+1)
		}
		if err := json.Unmarshal(item, &messages[i]); err != nil {
			return Chat{}, fmt.Errorf("message %d: %w", i+1, withoutGoTypes(err))
		}
	}
	return FromMessages(messages)
}

// FromMessages makes a chat with one branch, for [Store.Add].
func FromMessages(messages session.Messages) (Chat, error) {
	entries, err := session.FromMessages(messages)
	if err != nil {
		return Chat{}, err
	}
	if len(entries) == 0 {
		return Chat{}, errors.New("it has no messages")
	}
	chat := Chat{Entries: entries, Leaf: entries[len(entries)-1].ID}
	chat.describe()
	return chat, nil
}

// withLine adds the line to an error of encoding/json.
func withLine(data []byte, err error) error {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && !strings.Contains(mismatch.Field, "message") {
		offset = mismatch.Offset // within a message it counts from that message
	} else {
		return withoutGoTypes(err)
	}
	line := 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n"))
	return fmt.Errorf("line %d: %w", line, withoutGoTypes(err))
}

// withoutGoTypes takes the names of Go types out of an error of encoding/json.
func withoutGoTypes(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return fmt.Errorf("%q cannot be a JSON %s", strings.TrimPrefix(mismatch.Field, "Info."), mismatch.Value)
	}
	return err
}

// check reports the first thing that keeps the chat from being opened.
func (c Chat) check() error {
	switch {
	case len(c.Entries) == 0:
		return errors.New("the chat has no entries")
	case c.ID != "" && !validID(c.ID):
		return fmt.Errorf("the chat's id is not 1 to %d letters, digits, - and _", maxIDLength)
	case utf8.RuneCountInString(c.Title) > maxTitleLength:
		return fmt.Errorf("the title is longer than %d characters", maxTitleLength)
	}
	earlier := make(map[string]bool, len(c.Entries))
	for i, entry := range c.Entries {
		if err := checkEntry(entry, earlier); err != nil {
			return fmt.Errorf("entry %d: %w", i+1, err)
		}
		earlier[entry.ID] = true
	}
	if !earlier[c.Leaf] {
		return fmt.Errorf("the leaf %.64q is none of the entries", c.Leaf)
	}
	return checkAttachments(c.Attachments)
}

func checkEntry(entry session.Entry, earlier map[string]bool) error {
	others := []session.Kind{session.KindSystem, session.KindPrompt, session.KindReply, session.KindSummary, session.KindNote}
	ended := []session.Status{session.StatusDone, session.StatusFailed, session.StatusRefused, session.StatusStopped, session.StatusUnknown}
	switch isCall := entry.Kind.IsCall(); {
	case !validID(entry.ID):
		return fmt.Errorf("its id is not 1 to %d letters, digits, - and _", maxIDLength)
	case earlier[entry.ID]:
		return fmt.Errorf("an earlier entry has the id %q too", entry.ID)
	case entry.Parent != "" && !earlier[entry.Parent]:
		return fmt.Errorf("its parent %.64q does not come before it", entry.Parent)
	case !isCall && !slices.Contains(others, entry.Kind):
		return fmt.Errorf("%.64q is not a known kind of entry", entry.Kind)
	case !entry.Status.Active() && !slices.Contains(ended, entry.Status):
		return fmt.Errorf("%.64q is no status", entry.Status)
	case isCall && entry.Tool == nil:
		return errors.New(`it is a tool call, but has no "tool"`)
	case entry.Model == nil || entry.Model.Wire == nil:
		return nil
	case entry.Model.Wire.Base != "" && !earlier[entry.Model.Wire.Base]:
		return fmt.Errorf("its request builds on %.64q, which does not come before it", entry.Model.Wire.Base)
	case entry.Model.Wire.Prefix < 0 || entry.Model.Wire.Suffix < 0:
		return errors.New("its request has a negative length")
	}
	return nil
}

func validID(id string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	return id != "" && len(id) <= maxIDLength && id[0] != '-' && strings.Trim(id, allowed) == ""
}
