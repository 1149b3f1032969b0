package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestEveryCommandDeclaresFlagsThatExist(t *testing.T) {
	root, uses := rootCommand(newApp()), flagUses()
	var known []string
	root.PersistentFlags().VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name, "-"+flag.Name, groupOf(flag)) })
	for name, use := range uses {
		if cmd, _, _ := root.Find(strings.Fields(name)); nameOf(cmd) != name {
			t.Errorf("there is no command %q", name)
		}
		for _, item := range slices.Concat(use.listed, use.unlisted, use.refused) {
			if !slices.Contains(known, item) {
				t.Errorf("%q uses %q, which is no flag or group", name, item)
			}
		}
	}
	for _, cmd := range root.Commands() {
		if _, declared := uses[cmd.Name()]; !declared && !cmd.Hidden {
			t.Errorf("%s needs a row in flagUses", cmd.Name())
		}
	}
}

func TestACommandsHelpListsTheFlagsOfItsExamples(t *testing.T) {
	eachCommand(rootCommand(newApp()), func(cmd *cobra.Command) {
		for line := range strings.Lines(examplesOf(cmd)) {
			own, _, _ := strings.Cut(line, "&&")
			if cmd.HasSubCommands() || !strings.HasPrefix(own, "  "+cmd.CommandPath()+" ") {
				continue
			}
			for word := range strings.FieldsSeq(own) {
				name, isFlag := strings.CutPrefix(word, "--")
				if flag := cmd.Root().PersistentFlags().Lookup(name); isFlag && flag != nil && !flagUseOf(cmd).listed.has(flag) {
					t.Errorf("the help of %s shows %s, and does not list it", nameOf(cmd), word)
				}
			}
		}
	})
}

func TestAFlagThatDoesNotApplyGetsANotice(t *testing.T) {
	for line, want := range map[string]string{
		"sessions list --model m --api-key sk-secret": "--api-key and --model have no effect on sessions list\n",
		"sessions list --user ann --json --no-color":  "",
		"sessions list --yes":                         "--yes has no effect on sessions list\n",
		"sessions rm a --yes":                         "",
		"ask --theme dark --model m --max-cost 1":     "--theme has no effect on ask\n",
		"eval f --continue --temperature 1":           "--continue has no effect on eval\n",
		"mcp call t --deny t --bash-enabled --mcp s":  "--deny has no effect on mcp call: it calls the one tool that you name, with no approval\n",
		"knowledge list --user ann":                   "--user has no effect on knowledge list\n",
		"--theme dark --hooks none --debug":           "",
	} {
		a, said := newApp(), new(strings.Builder)
		a.console.Screen = func(text string) bool { said.WriteString(text + "\n"); return true }
		cmd, rest, _ := rootCommand(a).Find(strings.Fields(line))
		if err := cmd.ParseFlags(rest); err != nil {
			t.Fatal(err)
		}
		if err := a.checkFlags(cmd); err != nil || said.String() != want {
			t.Errorf("%s said %q, %v", line, said, err)
		}
	}
}
