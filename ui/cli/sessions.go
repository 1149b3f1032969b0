package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/store"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/screen/sessions"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

func sessionsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List, search, export, import and delete stored chats",
		Long: "Lists, searches, exports, imports and deletes the chats of --user.\n" +
			"The first four characters of an ID will do, if no other starts with them.",
		Example: `  triptych sessions list --json
  triptych sessions show k3f9
  triptych sessions rename k3f9 "Pump 2"
  triptych sessions rm k3f9 --yes
  triptych sessions search "pump alarm"
  triptych sessions export k3x7 --json > chat.json
  triptych sessions import chat.json && triptych --continue`,
	}
	cmd.AddCommand(
		sessionsListCommand(a), sessionsShowCommand(a), sessionsSearchCommand(a),
		sessionsExportCommand(a), sessionsImportCommand(a), sessionsRenameCommand(a), sessionsRemoveCommand(a),
	)
	return cmd
}

func limitFlag(cmd *cobra.Command, most uint, things string) func() int {
	const unlimited = 1 << 30
	limit := cmd.Flags().Uint("limit", most, "print at most `N` "+things+"; 0 prints all")
	return func() int { return int(min(*limit, unlimited)) }
}

func sessionsListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the chats, the last used first", Args: cobra.NoArgs}
	asJSON, limit := jsonFlag(cmd, "print an array of objects"), limitFlag(cmd, 0, "chats")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		list, err := a.store().List(cmd.Context(), a.cfg.User, limit())
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(a, list)
		case len(list) == 0:
			a.notify("user %q has no stored chat; each one is saved from its first message on", a.cfg.User)
		}
		rows, now := make([][]string, len(list)), time.Now()
		for i, chat := range list {
			rows[i] = []string{chat.ID, sessions.Age(chat.Updated, now), look.Plural(chat.Turns, "turn"), sessions.Title(chat)}
			if cost := sessions.Cost(chat); cost != "" {
				rows[i][2] += ", " + cost
			}
		}
		return a.console.Rows(rows)
	}
	return cmd
}

func sessionsShowCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Print a chat's current branch", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeChat}
	asJSON := jsonFlag(cmd, "print an array of OpenAI messages")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		chat, err := a.loadChat(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		all := len(chat.Entries)
		if chat.Entries = chat.Path(); len(chat.Entries) < all {
			defer a.notify("this chat has other branches; `triptych sessions export %s` prints them all", chat.ID)
		}
		if !*asJSON {
			return chat.WriteMarkdown(a.stdout)
		}
		conversation, err := session.Agent{}.Open(session.ConversationOptions{Entries: chat.Entries})
		if err != nil {
			return err
		}
		return printJSON(a, append(session.Messages{}, conversation.Messages()...))
	}
	return cmd
}

func sessionsSearchCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search TEXT",
		Short: "Print what matches any of the words, the best first",
		Long:  "Searches titles, messages, reasoning and tool calls, on every branch. Punctuation is just text.",
		Args:  cobra.MinimumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
	}
	asJSON, limit := jsonFlag(cmd, "print an array of objects"), limitFlag(cmd, 0, "excerpts")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		hits, err := a.store().Search(cmd.Context(), store.Query{User: a.cfg.User, Text: strings.Join(args, " "), Limit: limit()})
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(a, hits)
		case len(hits) == 0:
			a.notify("no chat of user %q has any of these words", a.cfg.User)
		}
		return a.printHits(hits)
	}
	return cmd
}

// printHits gathers each chat's excerpts under its title, where its best one ranks.
func (a *app) printHits(hits []store.Hit) error {
	var order []store.Info
	excerpts := map[string][]string{}
	for _, hit := range hits {
		if excerpts[hit.Chat.ID] == nil {
			order = append(order, hit.Chat)
		}
		kind := string(hit.Kind)
		if hit.EntryID == "" {
			kind = "title"
		}
		excerpts[hit.Chat.ID] = append(excerpts[hit.Chat.ID], fmt.Sprintf("  %-7s %s\n", kind, strings.Join(strings.Fields(hit.Excerpt), " ")))
	}
	now := time.Now()
	for _, chat := range order {
		if _, err := fmt.Fprintf(a.stdout, "%s  %s  %s\n%s", chat.ID, sessions.Age(chat.Updated, now), sessions.Title(chat), strings.Join(excerpts[chat.ID], "")); err != nil {
			return err
		}
	}
	return nil
}

func sessionsRenameCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "rename ID TITLE", Short: "Give a chat another title", Args: cobra.MinimumNArgs(2), ValidArgsFunction: a.completeChat,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.explainMissing(a.store().Rename(cmd.Context(), a.cfg.User, args[0], strings.Join(args[1:], " ")))
		},
	}
}

func sessionsRemoveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "rm ID…", Short: "Delete chats, asking first unless --yes",
		Args: cobra.MinimumNArgs(1), ValidArgsFunction: a.completeChat,
		RunE: func(cmd *cobra.Command, ids []string) error { return a.removeChats(cmd.Context(), ids) },
	}
}

// removeChats deletes nothing if any ID is wrong.
func (a *app) removeChats(ctx context.Context, ids []string) error {
	found := make([]store.Info, len(ids))
	for i, id := range ids {
		chat, err := a.store().Tail(ctx, a.cfg.User, id, 0)
		if err != nil {
			return a.explainMissing(err)
		}
		found[i] = chat.Info
	}
	var doomed []string
	for _, chat := range found {
		if slices.Contains(doomed, chat.ID) {
			continue
		}
		yes, err := a.confirm(ctx, fmt.Sprintf("Delete %q (%s) permanently?", sessions.Title(chat), look.Plural(chat.Turns, "turn")))
		if err != nil {
			return err
		}
		if yes {
			doomed = append(doomed, chat.ID)
		}
	}
	if len(doomed) > 0 {
		if err := a.store().Delete(ctx, a.cfg.User, doomed...); err != nil {
			return err
		}
	}
	a.notify("deleted %s", look.Plural(len(doomed), "chat"))
	return nil
}

// completeChat offers the newest chats to the shell.
func (a *app) completeChat(cmd *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	const offered = 50
	directive := cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	if len(args) > 0 && cmd.Name() != "rm" || a.console.Interactive() || a.loadSettings(cmd.Context()) != nil {
		return nil, directive
	}
	list, _ := a.store().List(cmd.Context(), a.cfg.User, offered) // a shell has no place for an error
	for _, chat := range list {
		ids = append(ids, cobra.CompletionWithDesc(chat.ID, termtext.OneLine(chat.Title, 200)))
	}
	return ids, directive
}
