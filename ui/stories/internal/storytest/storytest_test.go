//go:build unix

package storytest

import (
	"os"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
)

func TestKeysArriveUnderTheirNames(t *testing.T) {
	for _, name := range []string{
		"y", "?", "+", "é", "enter", "esc", "tab", "space", "backspace", "delete", "up", "home", "pgdown", "f1", "f12",
		"ctrl+c", "ctrl+j", "shift+tab", "shift+enter", "alt+enter", "alt+up", "ctrl+end", "ctrl+pgup", "alt+1", "ctrl+alt+x",
	} {
		sequence, ok := encodeKey(name)
		var decoder uv.EventDecoder
		n, event := decoder.Decode([]byte(sequence))
		if key, isKey := event.(uv.KeyPressEvent); !ok || !isKey || n != len(sequence) || key.String() != name {
			t.Errorf("%s is sent as %q, which reads as %v", name, sequence, event)
		}
	}
	if _, ok := encodeKey("escape key"); ok {
		t.Error("an unknown name was accepted")
	}
}

func TestScreenShowsAndTypes(t *testing.T) {
	home := New(t)
	script := `printf '世界 \033[2mname?\033[m '; read name; echo "hello $name"; read more; stty size; exit 3`
	screen := home.StartScreen(Terminal{Width: 40, Height: 10}, home.Command("sh", "-c", script))
	if x, y := screen.Find("name?"); x != 5 || y != 0 || !screen.StyleOf("name?").Faint || screen.StyleOf("世").Faint {
		t.Errorf("the question is at %d,%d in %q", x, y, screen.Styled())
	}
	screen.Say("Ada").See("hello Ada").Resize(50, 12).Press("enter").See("12 50").Exits(3)
}

func TestProcessIsSignalled(t *testing.T) {
	home := New(t)
	home.Write("a/note", "text")
	script := `trap 'echo bye >&2; exit 130' INT; cat a/note; echo " ready $$"; while :; do sleep 0.05; done`
	process := home.Start(home.Command("sh", "-c", script))
	process.Await(`ready \d+`)
	process.Signal(os.Interrupt)
	process.Wait().Exits(130).Prints("text").Says("bye")
	if Alive(process.PID()) || !Alive(os.Getpid()) {
		t.Error("Alive is wrong")
	}
}
