package keys

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write docs/reference/keys.md")

const pagePath = "../../../../docs/reference/keys.md"

const pageHead = `# Keys

<!-- Made from ui/internal/widget/keys by "go generate ./ui/internal/widget/keys". Do not edit. -->

The footer shows the keys for what is selected. ´f1´, or ´?´ where no text is typed, lists them all, starting with
those that work there. ´ctrl+p´ runs any by name.

A key means the same in every pane and dialog: ´e´ edits, ´r´ runs again, ´y´ and ´c´ copy, and ´/´ finds. These differ:

| Where | Keys with a meaning of their own |
|---|---|
| A question, such as an approval or a step | Its answers: ´y´, ´n´, ´a´, ´c´, ´enter´ and ´space´ |
| Where text is typed | ´tab´, ´ctrl+n´, ´ctrl+p´, ´ctrl+r´, ´ctrl+t´ and ´ctrl+z´ |
| The Servers pane and its pages | ´a´ adds a server, ´c´ calls a tool, and ´w´ shows the wire |
| The wire view | ´c´ clears it, and ´n´ hides notifications |
| Panes and viewers | ´ctrl+d´ moves down a page |

## Changing a key

Give an action one key or a list of keys under ´[keys]´ in ´config.toml´. They replace its shipped keys,
and ´[]´ leaves it with none.

´´´toml
[keys]
global.palette = "ctrl+k"
servers.restart = ["r", "f5"]
servers.remove = []
´´´

A key is a character (´g´, ´G´, ´/´) or one of ´enter´, ´tab´, ´space´, ´esc´, ´backspace´, ´delete´, ´insert´,
´up´, ´down´, ´left´, ´right´, ´home´, ´end´, ´pgup´, ´pgdown´ and ´f1´ to ´f24´, after any of ´ctrl+´, ´alt+´,
´shift+´ and ´super+´. Many terminals cannot report ´shift+enter´, ´ctrl+enter´ or ´super+´.

The screen does not start, and names each fault, if an action or key is unknown, if one key would do two things in
the same place, or if a plain character is bound where text is typed.

## Editing text

These work in the input and in every field. They cannot be changed, but one that you give to an action of
"Everywhere" does that action instead, outside dialogs.

| Keys | Does |
|---|---|
| ´home´ ´ctrl+a´, ´end´ ´ctrl+e´ | Go to the start or the end of the line |
| ´ctrl+left´ ´alt+b´, ´ctrl+right´ ´alt+f´ | Move by a word |
| ´ctrl+w´ ´alt+backspace´, ´alt+d´ | Delete the word before or after the cursor |
| ´ctrl+u´, ´ctrl+k´ | Delete to the start or the end of the line |
| ´ctrl+y´ | Put back what was last deleted |
| ´ctrl+_´ | Undo |
`

func referencePage(m *Map) string {
	var page strings.Builder
	page.WriteString(strings.ReplaceAll(pageHead, "´", "`"))
	for _, section := range m.Sections() {
		fmt.Fprintf(&page, "\n## %s\n\n", section.Title)
		if parent := m.byScope[section.Inherits]; parent != nil {
			fmt.Fprintf(&page, "The keys of \"%s\" work here too.\n\n", parent.Title)
		}
		page.WriteString("| Keys | Does | Action |\n|---|---|---|\n")
		for _, binding := range section.Bindings {
			keys := "none"
			if len(binding.Keys) > 0 {
				keys = "`" + strings.Join(binding.Keys, "` `") + "`"
			}
			fmt.Fprintf(&page, "| %s | %s | `%s` |\n", strings.ReplaceAll(keys, "|", `\|`), binding.Help, binding.Action)
		}
	}
	return page.String()
}

func TestReferencePage(t *testing.T) {
	want := referencePage(Default())
	if *update {
		if err := os.WriteFile(pagePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(pagePath)
	if err != nil || strings.ReplaceAll(string(got), "\r\n", "\n") != want {
		t.Fatalf("docs/reference/keys.md is stale (%v); run: go generate ./ui/internal/widget/keys", err)
	}
}
