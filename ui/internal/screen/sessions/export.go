package sessions

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/privatefile"
	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/store"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// clipboard is the target that needs no disk.
const clipboard = "clipboard"

// An exporter writes what is unsaved too, so it works when saving does not.
type exporter struct {
	s       *shell.Shell
	chat    store.Chat
	written func(path string)
}

func export(s *shell.Shell, options Options, conversation *session.Conversation, target string) {
	s.Go(func(ctx context.Context) func() {
		chat := store.Snapshot(conversation)
		if len(chat.Entries) == 0 {
			return func() { s.Say("There is nothing to export yet.") }
		}
		if stored, err := options.Store.Tail(ctx, options.User, chat.ID, 0); err == nil {
			chat.Title = stored.Title
			chat.Attachments, _ = options.Store.Attachments(ctx, options.User, chat.ID, "") // An export must work when the store does not.
		}
		e := exporter{s, chat.Redacted(options.Secrets), func(path string) { options.Unsaved.Exported(conversation, chat.Leaf, path) }}
		return func() { e.start(unquoted(target)) }
	})
}

func unquoted(name string) string { return strings.Trim(strings.TrimSpace(name), `"'`) }

func exportTargets(s *shell.Shell, typed string) []string {
	name := "chat"
	if conversation := s.Chat.Conversation(); conversation != nil {
		name += "-" + conversation.ID()
	}
	return slices.DeleteFunc([]string{name + ".md", name + ".html", name + ".json", clipboard}, func(target string) bool {
		return !strings.HasPrefix(target, typed)
	})
}

func (e exporter) start(target string) {
	name := dialog.FileName(Title(e.chat.Info))
	switch strings.TrimLeft(strings.ToLower(target), "-.") {
	case "", "md", "markdown":
		e.ask(name+".md", nil)
	case "html":
		e.ask(name+".html", nil)
	case "json":
		e.ask(name+".json", nil)
	default:
		e.write(target, false)
	}
}

func (e exporter) ask(target string, problem error) {
	note := `A name that ends in .json keeps branches and trace, and imports again. One in .html gives a web page. Any other gives Markdown, and "clipboard" copies that.`
	if problem != nil {
		note = fmt.Sprintf(`Not exported: %v. Try another folder or disk, or "clipboard".`, problem)
	}
	dialog.OpenInput(e.s, dialog.InputSpec{
		Title: "Export the chat", Note: note, Text: target,
		Submit: func(target string) { e.write(unquoted(target), false) },
	})
}

func (e exporter) write(target string, replace bool) {
	e.s.Go(func(context.Context) func() {
		var data bytes.Buffer
		write := e.chat.WriteMarkdown
		switch strings.ToLower(filepath.Ext(target)) {
		case ".json":
			write = e.chat.WriteJSON
		case ".html", ".htm":
			write = e.chat.WriteHTML
		}
		err := write(&data)
		if err == nil && target == clipboard {
			e.written("the clipboard")
			return func() { e.s.Copy(data.String()) }
		}
		if err == nil {
			err = writeFile(target, data.Bytes(), replace)
		}
		return func() {
			switch {
			case err == nil:
				e.written(target)
				e.s.Say(fmt.Sprintf("Exported %s to %s", look.Bytes(data.Len()), target))
			case errors.Is(err, fs.ErrExist) && !replace:
				dialog.OpenConfirm(e.s, dialog.ConfirmSpec{
					Title: "Replace the file?", Text: target + " exists already.",
					Yes: func() { e.write(target, true) }, No: func() { e.ask(target, nil) },
				})
			default:
				e.ask(target, err)
			}
		}
	})
}

// writeFile leaves no half-written file behind on a full disk.
func writeFile(path string, data []byte, replace bool) error {
	if path == "" {
		return errors.New("no file is named")
	}
	path = userpath.ExpandHome(path)
	switch info, err := os.Stat(path); {
	case err == nil && !info.Mode().IsRegular():
		return fmt.Errorf("%s is a folder or a device", path)
	case err == nil && !replace:
		return fs.ErrExist
	}
	return privatefile.Write(path, data)
}
