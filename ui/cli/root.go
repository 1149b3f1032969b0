package cli

import (
	"errors"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/triptych/triptych/provider/suggest"
	"github.com/triptych/triptych/ui/internal/config"
)

// releaseVersion is set by the linker in release archives.
var releaseVersion string

func version() string {
	if releaseVersion != "" {
		return releaseVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "0.1.0-dev"
}

// noSettings annotates a command that runs without cfg, or calls loadSettings itself.
const noSettings = "no-settings"

func rootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "triptych",
		Short: "A terminal chat for tool-calling models and MCP servers",
		Long: "A full-screen chat for tool-calling models and MCP servers, in three panes:\n" +
			"the conversation, a live trace of every call, and the connected servers.",
		Example: `  triptych                                     # offers the models that it finds
  triptych --model ollama/qwen3 --mcp ./server.py
  triptych --api-base http://127.0.0.1:8080/v1 --model m --mcp plant=http://127.0.0.1:3000/mcp
  triptych --continue                          # reopen the last chat
  git diff | triptych ask "Review this"        # one turn, no screen`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if !needsSettings(cmd) {
				return nil
			}
			return a.loadSettings(cmd.Context())
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runScreen(cmd.Context()) },
	}
	a.flags = config.NewFlags(root.PersistentFlags())
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("triptych {{.Version}}\n")
	root.SetHelpFunc(printHelp)
	root.SetFlagErrorFunc(explainFlagError)
	showFlags(root, config.GroupModel, config.GroupTurn, config.GroupServers, config.GroupTools, config.GroupToolsets, config.GroupScreen)

	root.AddCommand(slices.Concat(
		[]*cobra.Command{askCommand(a)},
		mcpCommands(a), sessionCommands(a), toolsetCommands(a), batchCommands(a), doctorCommands(a),
		[]*cobra.Command{trustCommand(a)},
	)...)
	root.InitDefaultCompletionCmd()
	completeFlags(root)
	checkUsage(root)
	return root
}

func needsSettings(cmd *cobra.Command) bool {
	for c := cmd; c != nil; c = c.Parent() {
		if c.Annotations[noSettings] != "" || c.Name() == "completion" || c.Name() == "help" || c.Name() == cobra.ShellCompRequestCmd {
			return false
		}
	}
	return true
}

// checkUsage makes wrong arguments and unknown commands bad usage, all through the tree.
func checkUsage(cmd *cobra.Command) {
	for _, child := range cmd.Commands() {
		checkUsage(child)
	}
	if cmd.HasSubCommands() {
		cmd.Args = refuseUnknownCommand
		if !cmd.Runnable() {
			cmd.RunE = func(cmd *cobra.Command, _ []string) error {
				return badUsagef("%s needs a command: %s", cmd.CommandPath(), strings.Join(commandNames(cmd), ", "))
			}
		}
		return
	}
	checkArgs := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		if err == nil && checkArgs != nil {
			err = checkArgs(cmd, args)
		}
		if err != nil {
			return badUsagef("%w\nUsage: %s", err, cmd.UseLine())
		}
		return nil
	}
}

func refuseUnknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	hint := suggest.Hint(args[0], commandNames(cmd))
	if hint == "" && !cmd.HasParent() {
		hint = "; for one answer use `triptych ask PROMPT`, or see `triptych --help`"
	} else if hint == "" {
		hint = "; there are " + strings.Join(commandNames(cmd), ", ")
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
		if nearest := suggest.Nearest(unknown.GetSpecifiedName(), names); nearest != "" && unknown.GetSpecifiedShortnames() == "" {
			return badUsagef("%w; did you mean --%s?", err, nearest)
		}
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag := invalid.GetFlag()
		wants := map[string]string{"int": "a whole number", "float64": "a number", "func": "a number", "bool": "true or false"}[flag.Value.Type()]
		if wants != "" {
			return badUsagef("--%s takes %s, not %q", flag.Name, wants, invalid.GetValue())
		}
	}
	return badUsagef("%w; see `%s --help`", err, cmd.CommandPath())
}

// completeFlags offers a flag's fixed values to the shell, and files only where a file is meant.
func completeFlags(root *cobra.Command) {
	root.PersistentFlags().VisitAll(func(flag *pflag.Flag) {
		switch flag.Annotations[config.AnnotationArg][0] {
		case "", "FILE", "PATH", "[NAME=]ENDPOINT":
			return
		}
		complete := cobra.FixedCompletions(flag.Annotations[config.AnnotationValues], cobra.ShellCompDirectiveNoFileComp)
		_ = root.RegisterFlagCompletionFunc(flag.Name, complete) // fails only for a flag that doesn't exist
	})
}
