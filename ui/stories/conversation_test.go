package stories

import (
	"image/color"
	"regexp"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

const richAnswer = "## Findings\n\n- one **bold** point\n\n> quoted\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```go\nfunc main() {\n\trun()\n}\n```\n\nThe end."

func answeredScreen(t *testing.T, home *storytest.Home, terminal storytest.Terminal, flags ...string) *storytest.Screen {
	t.Helper()
	model := providertest.New(t, providertest.Reasoning("**Plan**\n\nPondering it.").Text(richAnswer))
	terminal.Width, terminal.Height = 120, 40
	return home.ScreenIn(terminal, append(model.Flags(), flags...)...).See("Servers").Say("go").See("The end.").Gone("esc stop")
}

func TestCopiesAreSourceText(t *testing.T) {
	t.Parallel()
	screen := answeredScreen(t, storytest.New(t), storytest.Terminal{})
	screen.Press("tab", "y")
	awaitCopy(t, screen, richAnswer)
	screen.Press("c")
	awaitCopy(t, screen, "func main() {\n\trun()\n}")
	x, y := screen.Find("func main")
	screen.Drag(x, y, x+100, y+1)
	awaitCopy(t, screen, "func main() {\n    run()")
}

func TestFindOpensFoldedReasoning(t *testing.T) {
	t.Parallel()
	screen := answeredScreen(t, storytest.New(t), storytest.Terminal{}).Lacks("Pondering")
	screen.Press("ctrl+f").Type("PONDER").See("Pondering it.", "1 of 1")
}

func TestBranchesAreSteppedThroughInTheConversation(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, providertest.Text("First try."), providertest.Text("Second try."))
	screen := storytest.New(t).Screen(model.Flags()...).See("Servers").Say("go").See("First try.").Gone("esc stop")
	screen.Press("tab", "r").See("Second try.", "2/2").Gone("esc stop").Lacks("First try.")
	screen.Press("[").See("First try.", "1/2")
}

func TestTheThemeFollowsTheBackgroundUnlessNamed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		background color.Color
		flags      []string
		want       color.RGBA
	}{
		"dark":  {color.Black, nil, color.RGBA{0x7a, 0xa2, 0xf7, 0xff}},
		"light": {color.White, nil, color.RGBA{0x1e, 0x5f, 0xd0, 0xff}},
		"mine":  {color.White, []string{"--theme", "mine"}, color.RGBA{0xff, 0x88, 0, 0xff}},
	} {
		home := storytest.New(t)
		home.Env["COLORTERM"] = "truecolor"
		home.Write(home.ConfigDir+"/themes/mine.toml", "\ufeff[colors]\r\naccent = '#f80'\r\n")
		got := answeredScreen(t, home, storytest.Terminal{Background: c.background}, c.flags...).StyleOf("Findings").Foreground
		if got == nil || color.RGBAModel.Convert(got) != c.want {
			t.Errorf("%s: a heading is %v, want %v", name, got, c.want)
		}
	}
}

func TestPlainerTerminalsGetOnlyWhatTheyHave(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ variable, value, flag, banned string }{
		"256 colours": {"TERM", "xterm-256color", "", `[34]8;2;`},
		"16 colours":  {"TERM", "xterm", "", `[34]8;[25];`},
		"NO_COLOR":    {"NO_COLOR", "1", "", `[\[;]([349][0-8]|10[0-7])(;[0-9;]*)?m`},
		"ASCII":       {"TERM", "xterm", "--ascii", `[^\x00-\x7f]`},
	} {
		home := storytest.New(t)
		delete(home.Env, "COLORTERM")
		home.Env[c.variable] = c.value
		screen := answeredScreen(t, home, storytest.Terminal{}, strings.Fields(c.flag)...).Press("ctrl+t").See("Pondering")
		if found := regexp.MustCompile(c.banned).FindString(screen.Output()); found != "" {
			t.Errorf("%s: the terminal was sent %q", name, found)
		}
		if style := screen.StyleOf("Pondering"); !style.Faint && style.Foreground == nil {
			t.Errorf("%s: the reasoning is not dimmed", name)
		}
	}
}
