package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/triptych/triptych/ui/internal/app/config"
)

const flagPagePath = "../../docs/reference/flags.md"

const flagPageHead = `# Flags

<!-- Made from the flags' help by "go test ./ui/cli -run FlagPage -update". Do not edit. -->

The commands share the flags in the first tables, and most of those are also [settings](../settings.md).
The later tables list the flags of one command. A command's own help shows the flags that apply to it.
`

func flagPage() string {
	var page strings.Builder
	page.WriteString(flagPageHead)
	section := ""
	row := func(title string, flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		if title != section {
			section = title
			fmt.Fprintf(&page, "\n## %s\n\n| Flag | Means |\n|---|---|\n", title)
		}
		placeholder, help := describeFlag(flag)
		cell := strings.NewReplacer("|", `\|`).Replace
		fmt.Fprintf(&page, "| `%s` | %s |\n", cell(strings.TrimSpace("--"+flag.Name+" "+placeholder)), cell(help))
	}
	root := rootCommand(newApp())
	root.PersistentFlags().SortFlags = false
	root.PersistentFlags().VisitAll(func(flag *pflag.Flag) {
		row(strings.Join(flag.Annotations[config.AnnotationGroup], "")+" flags", flag)
	})
	eachCommand(root, func(cmd *cobra.Command) {
		cmd.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) { row(cmd.CommandPath(), flag) })
	})
	return page.String()
}

func TestFlagPage(t *testing.T) {
	want := flagPage()
	if *update {
		if err := os.WriteFile(flagPagePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(flagPagePath)
	if err != nil || strings.ReplaceAll(string(got), "\r\n", "\n") != want {
		t.Fatalf("docs/reference/flags.md is stale (%v); run: go test ./ui/cli -run FlagPage -update", err)
	}
}
