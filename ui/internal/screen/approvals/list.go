package approvals

import (
	"context"
	"slices"
	"strconv"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/app/grants"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Command is /approvals, which lists what runs unasked and revokes one grant at a time.
func Command(s *shell.Shell, book *grants.Book) shell.Command {
	return shell.Command{Name: "approvals", Help: "List what you have allowed in advance, and revoke it", Run: func(string) { list(s, book) }}
}

func list(s *shell.Shell, book *grants.Book) {
	s.Go(func(context.Context) func() {
		all, err := book.List()
		items := listItems(all, book.Tools())
		return func() {
			s.Warn(err)
			var picker *dialog.Picker
			picker = dialog.OpenPicker(s, dialog.PickerSpec{
				Title: "What runs without asking", Verb: "revoke", Items: items,
				Empty: "Nothing is allowed in advance. An approval's \"always\" adds to this list; --allow and config.toml set rules.",
				Actions: map[keys.Action]func(dialog.Item){keys.PickerChoose: func(item dialog.Item) {
					i, err := strconv.Atoi(item.ID)
					if err != nil { // The list is empty.
						s.Close(picker)
						return
					}
					revoke(s, book, all[i], func() {
						items = slices.DeleteFunc(slices.Clone(items), func(other dialog.Item) bool { return other == item })
						picker.SetItems(items)
					})
				}},
			})
		}
	})
}

func listItems(all []grants.Grant, tools []mcpconn.Tool) []dialog.Item {
	items := make([]dialog.Item, len(all))
	for i, grant := range all {
		items[i] = dialog.Item{ID: strconv.Itoa(i), Label: grant.String(), Detail: grant.Folder, Right: "always"}
		if grant.OneChat {
			items[i].Right = "this chat"
		}
		if slices.ContainsFunc(tools, grant.Lapsed) {
			items[i].Right = "lapsed"
		}
	}
	return items
}

func revoke(s *shell.Shell, book *grants.Book, grant grants.Grant, done func()) {
	s.Try(func(context.Context) error { return book.Revoke(grant) }, func() {
		done()
		s.Say("Revoked: " + grant.String() + " will ask again")
	})
}
