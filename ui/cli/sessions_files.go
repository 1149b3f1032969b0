package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/provider/base/textfile"
	"github.com/triptych/triptych/session/batch/rowtrace"
	"github.com/triptych/triptych/session/store"
	"github.com/triptych/triptych/ui/internal/plain/console"
	"github.com/triptych/triptych/ui/internal/screen/sessions"
)

const maxImportBytes = 512 << 20

func sessionsExportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "export ID", Short: "Print a chat with all its branches, as Markdown or JSON, or as a web page",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeChat,
	}
	asJSON := jsonFlag(cmd, "print it whole, trace included, as import reads it")
	asHTML := cmd.Flags().Bool("html", false, "print the current branch as one web page, with its images")
	cmd.MarkFlagsMutuallyExclusive("json", "html")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		chat, err := a.loadChat(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		chat = chat.Redacted(a.secrets) // a key may have been set since the chat was stored
		if *asJSON {
			return chat.WriteJSON(a.stdout)
		}
		if *asHTML {
			return chat.WriteHTML(a.stdout)
		}
		return chat.WriteMarkdown(a.stdout)
	}
	return cmd
}

func sessionsImportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Store an exported chat, OpenAI messages or a batch's row, and print its ID",
		Long: "Stores a chat from `sessions export --json`, an array of OpenAI messages, or the output of\n" +
			"`ask --json`; - reads standard input. With --row, FILE is the output of `batch`.",
		Example: `  triptych sessions import chat.json
  triptych --session "$(triptych sessions import results.parquet --row 17)"`,
		Args: cobra.ExactArgs(1),
	}
	row := cmd.Flags().Int("row", 0, "take the trace in row `N` of a batch's output, counted from 1")
	column := cmd.Flags().String("column", "", "with --row, the `NAME` of the trace's column; by default the last one that holds a trace")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var chat store.Chat
		switch byRow := cmd.Flags().Changed("row"); {
		case byRow && *row < 1:
			return badUsagef("--row counts from 1")
		case byRow:
			chat, err = readRow(args[0], *row, *column)
		case *column != "":
			return badUsagef("--column needs --row")
		default:
			chat, err = readChat(cmd.Context(), args[0])
		}
		if err != nil {
			return fmt.Errorf("nothing was imported: %w", err)
		}
		chat.User = a.cfg.User
		info, err := a.store().Add(cmd.Context(), chat)
		if err != nil {
			return fmt.Errorf("nothing was imported: %w", err)
		}
		a.notify("imported %q; `triptych --session %s` opens it", sessions.Title(info), info.ID)
		_, err = fmt.Fprintln(a.stdout, info.ID)
		return err
	}
	return cmd
}

func readChat(ctx context.Context, path string) (store.Chat, error) {
	var text string
	var err error
	if path == "-" {
		path = "the piped input"
		text, err = console.ReadStdin(ctx, maxImportBytes)
	} else {
		text, err = textfile.Read(path, maxImportBytes)
	}
	if err == nil {
		var chat store.Chat
		if chat, err = store.Parse([]byte(text)); err == nil {
			return chat, nil
		}
		err = fmt.Errorf("%s: %w", path, err)
	}
	if holdsRows(path) {
		err = fmt.Errorf("%w; if it is the output of a batch, pick a row with --row N", err)
	}
	return store.Chat{}, err
}

func holdsRows(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // A pipe cannot be read again.
	}
	if slices.Contains([]string{".jsonl", ".ndjson", ".csv", ".parquet"}, strings.ToLower(filepath.Ext(path))) {
		return true
	}
	_, err := rowtrace.Read(path, 1, "")
	return err == nil
}

func readRow(path string, row int, column string) (store.Chat, error) {
	messages, err := rowtrace.Read(path, row, column)
	if err != nil {
		return store.Chat{}, err
	}
	chat, err := store.FromMessages(messages)
	if err != nil {
		return store.Chat{}, fmt.Errorf("%s: row %d: %w", path, row, err)
	}
	return chat, nil
}
