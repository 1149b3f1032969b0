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

	"github.com/triptych/triptych/ui/internal/app/config"
)

// helpCommand is cobra's, except that an unknown command is bad usage.
func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "help [COMMAND]", Short: "Show a command's help", Hidden: true,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			about, _, _ := cmd.Root().Find(args) // at worst the root
			return commandNames(about), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			about, rest, err := cmd.Root().Find(args)
			if err = cmp.Or(err, refuseUnknownCommand(about, rest)); err != nil && about.HasSubCommands() {
				return err
			}
			about.InitDefaultHelpFlag()
			about.InitDefaultVersionFlag()
			return about.Help()
		},
	}
}

// examplesOf returns a command's own examples, else those of its parent's that run it.
func examplesOf(cmd *cobra.Command) string {
	if cmd.Example != "" || !cmd.HasParent() {
		return cmd.Example
	}
	lines := slices.DeleteFunc(strings.Split(cmd.Parent().Example, "\n"), func(line string) bool {
		return !strings.Contains(strings.ReplaceAll(line, ")", " ")+" ", cmd.CommandPath()+" ")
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

	// The flags of a group that is listed whole get a heading. Single ones join the command's own.
	listed := flagUseOf(cmd).listed
	whole := func(flag *pflag.Flag) bool {
		return groupOf(flag) == config.GroupGeneral || slices.Contains(listed, groupOf(flag))
	}
	printFlags(out, "Flags", cmd.Flags(), func(flag *pflag.Flag) bool { return groupOf(flag) == "" || listed.has(flag) && !whole(flag) })
	for _, group := range config.Groups {
		printFlags(out, group+" flags", cmd.Root().PersistentFlags(), func(flag *pflag.Flag) bool {
			return groupOf(flag) == group && listed.has(flag) && whole(flag)
		})
	}
}

// printFlags lists the flags that pass, if any.
func printFlags(out io.Writer, title string, flags *pflag.FlagSet, passes func(*pflag.Flag) bool) {
	heading := "\n" + title + ":\n"
	flags.SortFlags = false
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || !passes(flag) {
			return
		}
		placeholder, help := describeFlag(flag)
		fmt.Fprintf(out, "%s  --%s %s\t%s\n", heading, flag.Name, placeholder, help)
		heading = ""
	})
}

// describeFlag returns what stands for a flag's value, and its help with its default.
func describeFlag(flag *pflag.Flag) (placeholder, help string) {
	placeholder, help = pflag.UnquoteUsage(flag)
	if named := flag.Annotations[config.AnnotationArg]; named != nil {
		placeholder = named[0]
	}
	switch {
	case flag.Name == "help":
		help = "show this help"
	case flag.Name == "version":
		help = "print the version"
	case !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue):
		help += " (default: " + flag.DefValue + ")"
	}
	return placeholder, help
}
