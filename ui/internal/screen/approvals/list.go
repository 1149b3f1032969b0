package approvals

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/grants"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Command is /approvals, which lists what runs unasked and revokes one grant at a time.
func Command(s *shell.Shell, book *grants.Book) shell.Command {
	return shell.Command{Name: "approvals", Help: "List the permissions that you have given, and revoke one", Run: func(string) { list(s, book) }}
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
				Empty: "You have granted nothing. An approval's \"always\" adds to this list; --allow and config.toml set rules.",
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
			picker.SetStatus(describeRules(s.Chat.Agent().Rules))
		}
	})
}

// describeRules completes the list, since a rule lets calls run unasked too.
func describeRules(rules session.Rules) string {
	var lines []string
	if rules.AllowAll {
		lines = append(lines, "--yes is set, so every call that is not denied runs.")
	} else if len(rules.Allow) > 0 {
		lines = append(lines, "Allowed by --allow or config.toml: "+strings.Join(rules.Allow, ", "))
	}
	if len(rules.Deny) > 0 {
		lines = append(lines, "Denied by --deny or config.toml: "+strings.Join(rules.Deny, ", "))
	}
	return strings.Join(lines, "\n")
}

func listItems(all []grants.Grant, tools []mcpconn.Tool) []dialog.Item {
	items := make([]dialog.Item, len(all))
	for i, grant := range all {
		items[i] = dialog.Item{ID: strconv.Itoa(i), Label: grant.String(), Right: "always"}
		if grant.Prefix != "" {
			items[i].Detail = "with any arguments, in " + userpath.Abbreviate(grant.Folder)
		}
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
