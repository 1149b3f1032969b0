package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/triptych/triptych/ui/internal/config"
)

const shownGroups = "flag-groups"

// showFlags picks the groups of settings flags that the help of cmd and its
// subcommands lists. Every command accepts them all.
func showFlags(cmd *cobra.Command, groups ...string) *cobra.Command {
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[shownGroups] = strings.Join(groups, ",")
	return cmd
}

func groupsOf(cmd *cobra.Command) []string {
	groups, found := cmd.Annotations[shownGroups]
	if !found && cmd.HasParent() && cmd.Parent().HasParent() {
		return groupsOf(cmd.Parent())
	}
	return append(config.SplitList(groups), config.GroupGeneral)
}

// examplesOf returns a command's own examples, else those of its parent's that run it.
func examplesOf(cmd *cobra.Command) string {
	if cmd.Example != "" || !cmd.HasParent() {
		return cmd.Example
	}
	lines := slices.DeleteFunc(strings.Split(cmd.Parent().Example, "\n"), func(line string) bool {
		return !strings.Contains(line+" ", cmd.CommandPath()+" ")
	})
	return strings.Join(lines, "\n")
}

func printHelp(cmd *cobra.Command, _ []string) {
	out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	defer out.Flush()

	fmt.Fprintf(out, "%s\n\nUsage:\n", strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)))
	if !cmd.HasSubCommands() || !cmd.HasParent() {
		fmt.Fprintf(out, "  %s\n", cmd.UseLine())
	}
	if cmd.HasSubCommands() {
		fmt.Fprintf(out, "  %s COMMAND [flags]\n\nCommands:\n", cmd.CommandPath())
		for _, child := range cmd.Commands() {
			if child.IsAvailableCommand() {
				fmt.Fprintf(out, "  %s\t%s\n", child.Name(), child.Short)
			}
		}
	}
	if examples := examplesOf(cmd); examples != "" {
		fmt.Fprintf(out, "\nExamples:\n%s\n", examples)
	}

	cmd.Flags().SortFlags = false
	printFlags(out, "Flags", cmd.Flags(), "")
	settings := cmd.Root().PersistentFlags()
	settings.SortFlags = false
	for _, group := range groupsOf(cmd) {
		printFlags(out, group+" flags", settings, group)
	}
}

// printFlags lists one group of settings flags, or for "" a command's own.
func printFlags(out io.Writer, title string, flags *pflag.FlagSet, group string) {
	fmt.Fprintf(out, "\n%s:\n", title)
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || strings.Join(flag.Annotations[config.AnnotationGroup], "") != group {
			return
		}
		arg, help := pflag.UnquoteUsage(flag)
		if named := flag.Annotations[config.AnnotationArg]; named != nil {
			arg = named[0]
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			help += " (default " + flag.DefValue + ")"
		}
		fmt.Fprintf(out, "  --%s %s\t%s\n", flag.Name, arg, help)
	})
}
