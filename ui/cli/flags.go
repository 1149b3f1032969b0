package cli

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/triptych/triptych/ui/internal/app/config"
)

// A flagSet names settings flags: each item is a group, a flag, or "-" and a flag that is left out of its group.
type flagSet []string

func (s flagSet) has(flag *pflag.Flag) bool {
	return slices.Contains(s, flag.Name) || slices.Contains(s, groupOf(flag)) && !slices.Contains(s, "-"+flag.Name)
}

func (s flagSet) and(items ...string) flagSet { return slices.Concat(s, items) }

// groupOf returns the group of a settings flag, and "" for a command's own flag.
func groupOf(flag *pflag.Flag) string {
	return strings.Join(flag.Annotations[config.AnnotationGroup], "")
}

// A flagUse says which settings flags a command uses. Every command accepts them all,
// since a script may pass the same ones to each, but any other flag gets a notice.
type flagUse struct {
	// listed are in the command's help. The unlisted have an effect too, but seldom matter.
	listed, unlisted flagSet
	// refused are bad usage, and why explains that and the notices.
	refused flagSet
	why     string
}

// flagUses has a row for each command, or for its parent.
func flagUses() map[string]flagUse {
	var (
		everyFlag = flagSet{config.GroupModel, config.GroupTurn, config.GroupServers, config.GroupTools, config.GroupToolsets, config.GroupGeneral}
		servers   = flagSet{config.GroupServers, "debug", "debug-tools"}
		// A local model may need a download, which asks first and draws a bar.
		model    = flagSet{config.GroupModel, "yes", "ascii", "debug", "debug-llm"}
		builtins = flagSet{config.GroupToolsets, "user", "skills", "bash-enabled", "readfile-bytes", "webfetch-insecure", "webfetch-private"}
		// A server may ask for the model, and the built-in servers start beside the user's.
		connecting = model.and(builtins...)
		backend    = flagSet{"backend", "mcp-ca-bundle"}
	)
	return map[string]flagUse{
		"":     {listed: everyFlag.and(config.GroupScreen)},
		"ask":  {listed: everyFlag, unlisted: flagSet{"ascii"}},
		"eval": {listed: everyFlag.and("-continue", "-session", "-no-reasoning"), unlisted: flagSet{config.GroupScreen, "no-reasoning"}},
		"batch": {
			listed:   flagSet{"deny", "max-cost", "timeout", "mcp-ca-bundle", "mcp-insecure", "debug", "debug-llm", "debug-tools"},
			unlisted: flagSet{"yes", "ascii", "context-window", "idle-timeout", "max-retries"},
			refused: flagSet{
				"model", "model-provider", "api-base", "api-key", "system-prompt", "max-iterations", "temperature", "max-tokens",
				"param", "reasoning-effort", "mcp", "mcp-url", "mcp-config", "tools",
			},
			why: "a pipeline's blocks name their own models, servers and limits, and may call every tool that is not denied",
		},
		"doctor": {listed: servers.and(config.GroupModel, "hooks", "embedding-model", "debug-llm"), unlisted: connecting.and("theme", "no-text-calls")},
		"serve":  {listed: flagSet{config.GroupModel, "embedding-model", "debug", "debug-llm"}, unlisted: model},
		"trust":  {listed: flagSet{"yes"}},

		"mcp":        {listed: servers, unlisted: connecting},
		"mcp call":   {listed: servers.and(config.GroupToolsets), unlisted: connecting, why: "it calls the one tool that you name, with no approval"},
		"mcp tools":  {listed: servers.and("tools"), unlisted: connecting},
		"mcp diff":   {listed: servers.and("tools"), unlisted: connecting},
		"mcp login":  {listed: servers.and("-watch")},
		"mcp logout": {listed: servers.and("-watch")},
		"mcp add":    {listed: flagSet{"protocol", "timeout", "yes"}},
		"mcp import": {listed: flagSet{"servers", "yes"}},
		"mcp remove": {},

		"sessions":    {listed: flagSet{"user"}},
		"sessions rm": {listed: flagSet{"user", "yes"}},

		"knowledge":     {listed: backend},
		"knowledge add": {listed: backend.and("embedding-model"), unlisted: model},
		"knowledge rm":  {listed: backend.and("yes")},
		"data":          {listed: backend},
		"data add":      {listed: backend.and("embedding-model"), unlisted: model},
		"data rm":       {listed: backend.and("yes")},
		"memory":        {listed: backend.and("user")},
		"memory rm":     {listed: backend.and("user", "yes")},

		"completion": {},
	}
}

// nameOf returns a command's words after the program's name.
func nameOf(cmd *cobra.Command) string {
	_, name, _ := strings.Cut(cmd.CommandPath(), " ")
	return name
}

func flagUseOf(cmd *cobra.Command) flagUse {
	use, found := flagUses()[nameOf(cmd)]
	if !found {
		return flagUseOf(cmd.Parent())
	}
	if !strings.HasPrefix(nameOf(cmd), "completion") { // It alone reads no settings.
		use.listed = use.listed.and("profile", "no-color")
	}
	return use
}

// checkFlags says which of the given flags have no effect on the command.
func (a *app) checkFlags(cmd *cobra.Command) error {
	use := flagUseOf(cmd)
	var idle, refused []string
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch {
		case groupOf(flag) == "" || use.listed.has(flag) || use.unlisted.has(flag):
		case use.refused.has(flag):
			refused = append(refused, "--"+flag.Name)
		default:
			idle = append(idle, "--"+flag.Name)
		}
	})
	explain := func(flags []string) string {
		text := english.WordSeries(flags, "and") + " " + english.PluralWord(len(flags), "has", "have") + " no effect on " + nameOf(cmd)
		if use.why != "" {
			text += ": " + use.why
		}
		return text
	}
	if refused != nil {
		return badUsagef("%s", explain(refused))
	}
	if idle != nil {
		a.notify("%s", explain(idle))
	}
	return nil
}
