package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/triptych/triptych/provider/profiles"
	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/app/config"
)

// addCompletion adds the command that prints the shells' scripts, and tells them what to offer.
func (a *app) addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	cmd, _, _ := root.Find([]string{"completion"}) // it was just added
	cmd.Short = "Print the script that completes commands and flags in a shell"
	cmd.Long = cmd.Short + ".\nPut one of these lines in the shell's start-up file."
	cmd.Example = `  source <(triptych completion bash)     # needs the package bash-completion
  source <(triptych completion zsh)      # after compinit
  triptych completion fish | source
  triptych completion powershell | Out-String | Invoke-Expression`
	for _, shell := range cmd.Commands() {
		shell.Short, shell.Long = "Print the script for "+shell.Name(), ""
	}
	a.completeTree(root)
}

// completeTree offers files only where a file is meant, and elsewhere the names that there are.
func (a *app) completeTree(cmd *cobra.Command) {
	isFile := func(placeholder string) bool {
		return slices.ContainsFunc([]string{"FILE", "PATH", "FOLDER", "PIPELINE", "ENDPOINT"}, func(word string) bool { return strings.Contains(placeholder, word) })
	}
	complete := func(flag *pflag.Flag) {
		if placeholder, _ := describeFlag(flag); placeholder == "" || isFile(placeholder) {
			return
		}
		offer := a.offerNames(flag.Name, flag.Annotations[config.AnnotationValues])
		if flag.Name == "session" {
			offer = a.completeChat
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, offer) // fails only for a flag that has one
	}
	if cmd.HasParent() {
		cmd.Flags().VisitAll(complete)
	} else {
		cmd.PersistentFlags().VisitAll(complete)
	}
	if cmd.ValidArgsFunction == nil && !cmd.HasSubCommands() {
		words, offer := strings.Fields(cmd.Use), a.offerNames("", nil)
		if len(words) > 1 && strings.Contains(words[1], "NAME") && cmd.Name() != "prompt" {
			offer = a.offerNames(strings.Replace(cmd.Parent().Name(), "mcp", "servers", 1), nil)
		}
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(words) > 1 && isFile(words[min(len(args)+1, len(words)-1)]) {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return offer(cmd, args, typed)
		}
	}
	for _, child := range cmd.Commands() {
		a.completeTree(child)
	}
}

func (a *app) offerNames(flag string, fixed []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return append(fixed, a.namesFor(cmd.Context(), flag)...), cobra.ShellCompDirectiveNoFileComp
	}
}

// namesFor lists the values of a flag. It asks nothing, reaches no server and
// drops its errors, for which a shell has no place.
func (a *app) namesFor(ctx context.Context, flag string) (names []string) {
	switch flag {
	case "reasoning-effort":
		return config.Efforts
	case "decimal":
		return []string{"point", "comma"}
	case "date-order":
		return []string{"dmy", "mdy"}
	case "transport":
		return []string{"http", "sse"}
	}
	dirs, err := config.FindDirs()
	if err != nil || a.useSettings(dirs, new(config.Env)) != nil {
		return nil
	}
	switch flag {
	case "profile":
		return a.cfg.Profiles
	case "model-provider":
		return slices.AppendSeq(profiles.Names(), maps.Keys(a.cfg.Providers))
	case "theme":
		all, _ := themes.Load(dirs.ThemesDir())
		for _, theme := range all {
			names = append(names, theme.Name)
		}
	case "servers":
		if list, err := a.roster.Stored().Read(); err == nil {
			for _, entry := range list.Entries {
				names = append(names, entry.Name)
			}
		}
	case "knowledge", "data":
		return a.toolsetNames(ctx, flag)
	}
	return names
}

func (a *app) toolsetNames(ctx context.Context, kind string) (names []string) {
	if a.cfg.Backend != "" {
		return nil
	}
	a.cfg.EmbeddingModel = "" // a list needs none
	toolsets, err := a.toolsets()
	if err != nil {
		return nil
	}
	if kind == "knowledge" {
		bases, _ := toolsets.Knowledge.List(ctx)
		for _, base := range bases {
			names = append(names, base.Name)
		}
		return names
	}
	sets, _ := toolsets.Data.List(ctx)
	for _, set := range sets {
		names = append(names, set.Name)
	}
	return names
}
