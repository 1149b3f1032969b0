package dialog

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"charm.land/bubbles/v2/textarea"
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
	"github.com/triptych/triptych/ui/internal/widget/shell/shelltest"
)

// When this fails, bubbles has changed, and some of the buffer may be deleted.
func TestBubblesAloneWouldLoseText(t *testing.T) {
	area, input := textarea.New(), textinput.New()
	for _, text := range []string{"a\tb", "a\r\nb", "a\x1bb", strings.Repeat("\n", 10_001)} {
		area.SetValue(text)
		input.SetValue(text)
		if area.Value() == text || input.Value() == text {
			t.Errorf("bubbles keeps %.20q", text)
		}
	}
	area.Focus()
	area.SetValue("a\nb")
	area.MoveToBegin()
	if area, _ = area.Update(keys.Press("delete")); area.Value() != "b" {
		t.Errorf("delete no longer takes the line break too: %q", area.Value())
	}
}

// FuzzEditing holds a field and an area to what each key should do to the exact text.
func FuzzEditing(f *testing.F) {
	script := []byte{0, 0, 4, 1, 1, 2, 0, 0, 0, 3, 5, 8, 2, 0, 2, 0, 0, 0, 0, 2, 6, 1, 1, 1, 1, 1, 1, 1, 4, 9, 9, 2, 7, 2, 8, 8, 4, 10, 4, 11, 2, 12, 4}
	for _, text := range []string{"", "a\tb\r\n\x1b中 👩‍🔬e\u0301\xff", awkward, strings.Repeat("line\t1\n", 12_000), strings.Repeat("wörd ", 9000)} {
		f.Add(text, script, uint8(20))
		f.Add(text, script, uint8(0))
	}
	names := []string{"left", "right", "backspace", "delete", "x", "界", "home", "end", "up", "down", "pgup", "ctrl+home", "pgdown"}
	f.Fuzz(func(t *testing.T, text string, script []byte, width uint8) {
		s := shelltest.New(t)
		var (
			field Field
			area  Area
		)
		field.SetText(text)
		area.SetText(text)
		area.MoveTo(len(text))
		for _, step := range script {
			name := names[int(step)%len(names)]
			for b, press := range map[*buffer]func(tea.KeyPressMsg){
				&field.buffer: func(key tea.KeyPressMsg) { field.Key(key); field.Line(s.Look, int(width)) },
				&area.buffer:  func(key tea.KeyPressMsg) { area.Key(s.Shell, key); area.Lines(s.Look, int(width), 4) },
			} {
				before, after := b.text[:b.at], b.text[b.at:]
				press(keys.Press(name))
				ok := b.text == before+after
				switch name {
				case "x", "界":
					ok = b.text == before+name+after
				case "backspace":
					ok = b.text[b.at:] == after && strings.HasPrefix(before, b.text[:b.at]) && (b.at < len(before) || before == "")
				case "delete":
					ok = b.text[:b.at] == before && strings.HasSuffix(after, b.text[b.at:]) && (len(b.text) < len(before+after) || after == "")
				}
				if !ok {
					t.Fatalf("%s between %.40q and %.40q left %.80q", name, before[max(len(before)-40, 0):], after, b.text[max(b.at-40, 0):])
				}
			}
		}
		for range script {
			field.undo()
			area.undo()
		}
		if field.Text() != text || area.Text() != text {
			t.Errorf("undoing all left %.80q and %.80q", field.Text(), area.Text())
		}
	})
}

func TestALongTextScrollsARowAtATime(t *testing.T) {
	s, area := shelltest.New(t), Area{Format: JSON}
	var text strings.Builder
	for n := range 20_000 {
		fmt.Fprintf(&text, "\t%d\n", n)
	}
	area.SetText(text.String())
	sees := func(top, y int) {
		t.Helper()
		first := strings.TrimSpace(look.Strip(area.Lines(s.Look, 30, 5)[0]))
		if _, gotY := area.Cursor(); first != fmt.Sprint(top) || gotY != y {
			t.Fatalf("the top row is %q and the cursor in row %d, want %d and %d", first, gotY, top, y)
		}
	}
	for n := range 60 {
		sees(max(n-4, 0), min(n, 4))
		area.Key(s.Shell, keys.Press("down"))
	}
	for n := 60; n > 20; n-- {
		sees(min(n, 56), max(n-56, 0))
		area.Key(s.Shell, keys.Press("up"))
	}
	area.Mouse(shell.Mouse{Kind: shell.Press, X: 5, Y: 2})
	sees(20, 2)
	area.Key(s.Shell, keys.Press("enter"))
	sees(20, 3)
	if !strings.Contains(area.Text(), "\t21\n\t2\n\t2\n\t23") {
		t.Error("the click was not in the middle of 22")
	}
	area.Key(s.Shell, keys.Press("ctrl+end"))
	sees(19_996, 4)
}

func TestAnUnchangedAreaIsNotDrawnAgain(t *testing.T) {
	s, area := shelltest.New(t), Area{}
	area.Paste(strings.Repeat("line\n", 20))
	frame := func() {
		area.Lines(s.Look, 30, area.Rows(30, 6)-1) // as under a row of chips
	}
	if allocations := testing.AllocsPerRun(3, frame); allocations != 0 {
		t.Errorf("a frame allocates %v times", allocations)
	}
}

func TestTypingAtTheEndDrawsWhatTheTextareaWould(t *testing.T) {
	s := shelltest.New(t)
	presses := []tea.KeyPressMsg{keys.Press("backspace"), keys.Press("left"), keys.Press("end")}
	for _, r := range "aaaő界界  \u3000\u0301👩\u200d" {
		presses = append(presses, tea.KeyPressMsg{Code: r, Text: string(r)})
	}
	for seed := range uint64(15) {
		dice := rand.New(rand.NewPCG(seed, 1))
		var patched, drawn Area
		width := 3 + dice.IntN(30)
		for range 120 {
			key := presses[dice.IntN(len(presses))]
			patched.Edit(key)
			drawn.press(&drawn, key)
			if dice.IntN(30) == 0 {
				patched.Paste("\n")
				drawn.Paste("\n")
			}
			got, want := patched.Lines(s.Look, width, patched.Rows(width, 3)), drawn.Lines(s.Look, width, drawn.Rows(width, 3))
			if patched.text != drawn.text || !slices.Equal(got, want) || patched.cursorX != drawn.cursorX || patched.cursorY != drawn.cursorY {
				t.Fatalf("seed %d: %q shows as %q with the cursor at %d, %d; want %q at %d, %d",
					seed, patched.text, got, patched.cursorX, patched.cursorY, want, drawn.cursorX, drawn.cursorY)
			}
		}
	}
}

// BenchmarkTyping types two rows with no space in them, as Chinese and Japanese are written.
func BenchmarkTyping(b *testing.B) {
	s, key := shelltest.New(b), keys.Press("界")
	for name, press := range map[string]func(*Area){
		"patched":  func(a *Area) { a.Edit(key) },
		"textarea": func(a *Area) { a.press(a, key) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				var area Area
				for range 90 {
					press(&area)
					area.Lines(s.Look, 90, area.Rows(90, 10))
				}
			}
		})
	}
}

// BenchmarkEditorKey times a key and its frame, beside a textarea that holds all of the text.
func BenchmarkEditorKey(b *testing.B) {
	s, presses := shelltest.New(b), []tea.KeyPressMsg{keys.Press("x"), keys.Press("backspace")}
	for _, lines := range []int{1, 100, 5000} {
		text := strings.Repeat(`  "pump": "runs with the valve open, and no alarm",`+"\n", lines)
		b.Run(fmt.Sprintf("window/%d", lines), func(b *testing.B) {
			area := Area{Format: JSON}
			area.SetText(text)
			for i := 0; b.Loop(); i++ {
				area.Key(s.Shell, presses[i%2])
				area.Lines(s.Look, 100, 28)
			}
		})
		b.Run(fmt.Sprintf("whole/%d", lines), func(b *testing.B) {
			area := textarea.New()
			area.MaxHeight = 0
			area.SetWidth(100)
			area.SetHeight(28)
			area.SetValue(text)
			area.Focus()
			for i := 0; b.Loop(); i++ {
				area, _ = area.Update(presses[i%2])
				area.View()
			}
		})
	}
}
