package ui

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

var awkwardTexts = []string{
	"plain words", "中文 wide 👩‍💻 ⚠️ e\u0301", "tab\tand\r\nbreaks\n\n", "\x1b[31mred\x1b]0;title\a", strings.Repeat("unbroken", 40),
	"# Title\n\n- one\n- two\n\n```go\nfunc main() {}\n```\n", "| a | b |\n|---|---|\n| 1 | 中 |\n", "> quote *with* `code` <b>", "\xff\xfe", "",
}

var typedLines = []string{
	"hello", `/call echo {"message":"中"}`, "/call dp-set", "/call", "/call image", "/call elicit", `/call flood {"size":50000}`,
	"/tools", "/context", "/compact", "/theme", "/help", "/retry", "/edit", "/step", "/new", "/wire", "/nonsense", "@", "/",
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// randomReply depends on the request alone, so that a seed's replies don't depend on timing.
func randomReply(request providertest.Request) providertest.Reply {
	random := rand.New(rand.NewPCG(uint64(len(request.Body)), 0))
	reply := providertest.Reasoning(pick(random, awkwardTexts)).Text(pick(random, awkwardTexts), pick(random, awkwardTexts))
	switch random.IntN(6) {
	case 0:
		return providertest.Fail(400, pick(random, awkwardTexts))
	case 1:
		return reply.Hang()
	case 2, 3:
		return reply.Calls(providertest.Call{Name: "echo", Arguments: `{"message":"中"}`}, providertest.Call{Name: "fail", Arguments: "{}"})
	}
	return reply
}

func randomMessages(random *rand.Rand, r *rig, bound []string) []tea.Msg {
	at := tea.Mouse{X: random.IntN(r.layout.Width + 1), Y: random.IntN(r.layout.Height + 1), Button: tea.MouseLeft}
	switch random.IntN(20) {
	case 0:
		return []tea.Msg{tea.WindowSizeMsg{Width: pick(random, []int{1, 2, 5, 9, 20, 41, 80, 100, 160}), Height: pick(random, []int{1, 2, 3, 6, 12, 24, 48})}}
	case 1:
		return []tea.Msg{tea.PasteMsg{Content: pick(random, awkwardTexts)}}
	case 2, 3:
		return []tea.Msg{keyPress("esc"), tea.PasteMsg{Content: pick(random, typedLines)}, keyPress("enter")}
	case 4:
		return []tea.Msg{tea.MouseClickMsg(at)}
	case 5:
		return []tea.Msg{tea.MouseMotionMsg(at)}
	case 6:
		at.Button = pick(random, []tea.MouseButton{tea.MouseWheelUp, tea.MouseWheelDown})
		return []tea.Msg{tea.MouseWheelMsg(at), tea.MouseReleaseMsg(at)}
	case 7:
		at.Y = pick(random, []int{at.Y, r.layout.Height - 1, r.drawn.dialog.Y + r.drawn.dialog.Height - 2}) // where hints are
		return []tea.Msg{tea.MouseClickMsg(at), tea.MouseReleaseMsg(at)}
	case 8:
		to := tea.Mouse{X: random.IntN(r.layout.Width + 1), Y: random.IntN(r.layout.Height + 1), Button: tea.MouseLeft}
		return []tea.Msg{tea.MouseClickMsg(at), tea.MouseMotionMsg(to), tea.MouseReleaseMsg(to)}
	case 9, 10, 11:
		return []tea.Msg{keyPress(pick(random, []string{"tab", "enter", "up", "down"}))}
	}
	return []tea.Msg{keyPress(pick(random, bound))}
}

func TestRandomUseNeverPanicsOrOverflowsALine(t *testing.T) {
	t.Chdir(t.TempDir()) // some keys save files
	t.Setenv("PATH", "") // and some start an editor, a browser or a clipboard program
	if testing.Short() {
		*seeds = 1
	}
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			r := newRig(t, providertest.New(t, providertest.Func(randomReply)).Client(), look.Options{ASCII: seed%3 == 1, NoColor: seed%4 == 2})
			var bound []string
			for _, binding := range r.s.Keys.All() {
				bound = append(bound, binding.Keys...)
			}
			for range 600 {
				for _, msg := range randomMessages(random, r, bound) {
					r.send(msg)
					r.checkFrame()
				}
				r.takeFinishedWork()
				r.checkFrame()
			}
		})
	}
}
