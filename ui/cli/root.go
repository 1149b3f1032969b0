package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/ui/internal/app/config"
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
  triptych --model ollama/qwen3.5:4b --mcp ./server.py
  triptych --api-base http://127.0.0.1:8080/v1 --model m --mcp plant=http://127.0.0.1:3000/mcp
  triptych --continue                          # reopen the last chat
  git diff | triptych ask "Review this"        # one turn, no screen`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.checkFlags(cmd); err != nil || !needsSettings(cmd) {
				return err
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

	root.AddCommand(
		askCommand(a), evalCommand(a), batchCommand(a), mcpCommand(a), sessionsCommand(a),
		knowledgeCommand(a), dataCommand(a), memoryCommand(a), serveCommand(a), doctorCommand(a), trustCommand(a),
	)
	a.addCompletion(root)
	root.SetHelpCommand(helpCommand())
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
