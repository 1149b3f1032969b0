package serverlist

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/privatefile"
	"github.com/triptych/triptych/provider/base/textfile"
)

// Stored is the path of the user's own list. A change keeps the rest of the
// file as it is, comments included, and never touches a file that does not parse.
type Stored string

// Read returns the list, which is empty if there is no file.
func (path Stored) Read() (*File, error) {
	file, err := Read(string(path), "")
	if errors.Is(err, fs.ErrNotExist) {
		return &File{Path: string(path)}, nil
	}
	return file, err
}

// Add appends entries, or none of them if a name is taken.
func (path Stored) Add(entries ...Entry) error {
	return path.edit(func(list *hujson.Object) error {
		for _, entry := range entries {
			if find(list, entry.Name) >= 0 {
				return fmt.Errorf("%s already has a server called %q; remove it first, or pick another name", path, entry.Name)
			}
			var text bytes.Buffer
			encoder := jsontext.NewEncoder(&text)
			encoder.SetIndent("    ", "  ")
			if err := encoder.Encode(entry); err != nil {
				return err
			}
			value, err := hujson.Parse(bytes.TrimSpace(text.Bytes()))
			if err != nil {
				return err
			}
			add(list, entry.Name, value.Value, "    ")
		}
		return nil
	})
}

// Remove takes a server out.
func (path Stored) Remove(name string) error {
	return path.edit(func(list *hujson.Object) error {
		if find(list, name) < 0 {
			return path.missing(name)
		}
		remove(list, name)
		return nil
	})
}

// SetEnabled switches a server on or off.
func (path Stored) SetEnabled(name string, enabled bool) error {
	return path.edit(func(list *hujson.Object) error {
		entry := member(list, name)
		if entry == nil {
			return path.missing(name)
		}
		remove(entry, "enabled")
		remove(entry, "disabled")
		if !enabled {
			add(entry, "disabled", hujson.Bool(true), "      ")
		}
		return nil
	})
}

// SetEndpoint gives the server of to's name the type, URL, command line and folder of to, and switches it on.
func (path Stored) SetEndpoint(to Entry) error {
	text, err := jsontext.Marshal(Entry{Type: to.Type, Command: to.Command, Args: to.Args, Dir: to.Dir, URL: to.URL})
	if err != nil {
		return err
	}
	endpoint, err := hujson.Parse(text)
	if err != nil {
		return err
	}
	return path.edit(func(list *hujson.Object) error {
		entry := member(list, to.Name)
		if entry == nil {
			return path.missing(to.Name)
		}
		for _, name := range []string{"type", "command", "args", "cwd", "url", "httpUrl", "serverUrl", "enabled", "disabled"} {
			remove(entry, name)
		}
		for _, m := range endpoint.Value.(*hujson.Object).Members {
			add(entry, m.Name.Value.(hujson.Literal).String(), m.Value.Value, "      ")
		}
		return nil
	})
}

func (path Stored) missing(name string) error {
	return fmt.Errorf("%s has no server called %q", path, name)
}

func (path Stored) edit(change func(list *hujson.Object) error) error {
	return privatefile.WithLock(string(path), func() error {
		text, err := textfile.Read(string(path), maxFileBytes)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		file, err := Parse(string(path), text, "")
		if err != nil {
			return err
		}
		tree, err := source{string(path), text}.tree()
		if err != nil {
			return err
		}
		root := tree.Value.(*hujson.Object)
		if member(root, "mcpServers") == nil {
			if len(file.Entries) > 0 {
				return fmt.Errorf(`%s can be changed only in the form {"mcpServers": {…}}`, path)
			}
			remove(root, "mcpServers")
			add(root, "mcpServers", new(hujson.Object), "  ")
		}
		if err := change(member(root, "mcpServers")); err != nil {
			return err
		}
		changed := tree.String()
		if strings.Contains(text, "\r\n") {
			changed = strings.ReplaceAll(strings.ReplaceAll(changed, "\r\n", "\n"), "\n", "\r\n")
		}
		if _, err := Parse(string(path), changed, ""); err != nil {
			return err
		}
		return privatefile.Write(string(path), []byte(changed))
	})
}

// find returns the last member of that name, which is the one that counts.
func find(object *hujson.Object, name string) int {
	for i, m := range slices.Backward(object.Members) {
		if m.Name.Value.(hujson.Literal).String() == name {
			return i
		}
	}
	return -1
}

// member returns the object under a name, or nil.
func member(object *hujson.Object, name string) (found *hujson.Object) {
	if i := find(object, name); i >= 0 {
		found, _ = object.Members[i].Value.Value.(*hujson.Object)
	}
	return found
}

func add(object *hujson.Object, name string, value hujson.ValueTrimmed, indent string) {
	// A comment at the end stays with the member before it.
	before := string(bytes.TrimRight(object.AfterExtra, " \t\r\n")) + "\n" + indent
	object.AfterExtra = hujson.Extra("\n" + indent[2:])
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(before), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	})
}

func remove(object *hujson.Object, name string) {
	for i := find(object, name); i >= 0; i = find(object, name) {
		next := &object.AfterExtra
		if i+1 < len(object.Members) {
			next = &object.Members[i+1].Name.BeforeExtra
		}
		if comments := object.Members[i].Name.BeforeExtra; len(bytes.TrimSpace(comments)) > 0 {
			*next = slices.Concat(comments, bytes.TrimLeft(*next, " \t\r\n"))
		}
		object.Members = slices.Delete(object.Members, i, i+1)
	}
}
