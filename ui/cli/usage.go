package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/ui/internal/app/config"
)

// aliases are the same under every command, so that a habit from one works in the next.
var aliases = map[string][]string{"list": {"ls"}, "rm": {"remove", "delete"}, "remove": {"rm", "delete"}}

// checkUsage makes wrong arguments and unknown commands bad usage, all through the tree.
func checkUsage(cmd *cobra.Command) {
	cmd.Aliases = aliases[cmd.Name()]
	for _, child := range cmd.Commands() {
		checkUsage(child)
	}
	if cmd.HasSubCommands() {
		cmd.Args = refuseUnknownCommand
		if !cmd.Runnable() {
			cmd.RunE = func(cmd *cobra.Command, _ []string) error {
				return badUsagef("%s needs a command: %s", cmd.Name(), strings.Join(commandNames(cmd), ", "))
			}
		}
		return
	}
	countArgs := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		fault := ""
		if countArgs != nil {
			fault = explainArgs(cmd, countArgs, args)
		}
		if fault = cmp.Or(fault, explainFlagUse(cmd)); fault != "" {
			return badUsagef("%s\nUsage: %s", fault, cmd.UseLine())
		}
		return nil
	}
}

// explainArgs says in the words of the usage line what is wrong with the number of arguments, or returns "".
func explainArgs(cmd *cobra.Command, count cobra.PositionalArgs, args []string) string {
	err := count(cmd, args)
	if err == nil {
		return ""
	}
	for n := len(args) - 1; n >= 0; n-- {
		if count(cmd, args[:n]) == nil {
			hint := ""
			if n > 0 {
				hint = "; put quotes around text that has spaces"
			}
			return fmt.Sprintf("%.60q is one argument too many%s", args[n], hint)
		}
	}
	required := slices.DeleteFunc(strings.Fields(cmd.Use)[1:], func(word string) bool { return word[0] == '[' })
	if len(args) < len(required) {
		return strings.TrimSuffix(required[len(args)], "…") + " is missing"
	}
	return err.Error()
}

// explainFlagUse names a required flag that is missing, or two that exclude each other.
func explainFlagUse(cmd *cobra.Command) (fault string) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Annotations[cobra.BashCompOneRequiredFlag] != nil && !flag.Changed {
			fault = "--" + flag.Name + " is missing"
		}
	})
	if err := cmd.ValidateFlagGroups(); err != nil && fault == "" {
		fault = err.Error()
		if _, names, found := strings.Cut(fault, "can be; ["); found {
			names, _, _ = strings.Cut(names, "]")
			fault = "give only one of --" + strings.ReplaceAll(names, " ", " and --")
		}
	}
	return fault
}

func refuseUnknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	hint := suggest.Hint(args[0], commandNames(cmd))
	switch {
	case hint != "":
	case cmd.HasParent():
		hint = "; there are " + strings.Join(commandNames(cmd), ", ")
	case args[0] == "version" || cmd.PersistentFlags().Lookup(args[0]) != nil:
		hint = "; did you mean --" + args[0] + "?"
	default:
		hint = "; `triptych` alone opens the chat, `triptych ask PROMPT` gives one answer, and `triptych --help` lists the commands"
	}
	return badUsagef("unknown command %q%s", args[0], hint)
}

func commandNames(cmd *cobra.Command) (names []string) {
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			names = append(names, child.Name())
		}
	}
	return names
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		name, dashes := unknown.GetSpecifiedName(), "--"
		if letters := unknown.GetSpecifiedShortnames(); letters != "" {
			name, _, _ = strings.Cut(letters, "=")
			dashes = "-"
		}
		if nearest := cmp.Or(otherProgramsFlags[name], suggest.Nearest(name, names)); slices.Contains(names, nearest) {
			return badUsagef("unknown flag: %s%s; did you mean --%s?", dashes, name, nearest)
		}
		return badUsagef("unknown flag: %s%s; see `%s --help`", dashes, name, cmd.CommandPath())
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag := invalid.GetFlag()
		wants := map[string]string{
			"int": "a whole number", "uint": "a whole number from 0 up", "float64": "a number", "func": "a number", "bool": "true or false",
		}[flag.Value.Type()]
		if slices.Equal(flag.Annotations[config.AnnotationArg], []string{"SECONDS"}) {
			wants = "a number of seconds"
		}
		if wants != "" {
			return badUsagef("--%s takes %s, not %q", flag.Name, wants, invalid.GetValue())
		}
	}
	return badUsagef("%w; see `%s --help`", err, cmd.CommandPath())
}

// otherProgramsFlags are habits that no likeness of spelling would lead to our flag.
var otherProgramsFlags = map[string]string{
	"m": "model", "y": "yes", "c": "continue", "o": "output", "i": "input",
	"base-url": "api-base", "provider": "model-provider", "resume": "continue", "verbose": "debug", "force": "yes",
}
