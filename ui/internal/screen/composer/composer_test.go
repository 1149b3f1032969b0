package composer

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A rig is a composer with a user at it.
type rig struct {
	*Composer
	t    testing.TB
	sent []Draft
}

func newRig(t testing.TB, options Options) *rig {
	r := &rig{t: t}
	options.Submit = func(d Draft) { r.sent = append(r.sent, d) }
	options.Commands = func() []shell.Command {
		return []shell.Command{
			{Name: "call", Usage: "TOOL [JSON]", Help: "Call a tool", Complete: func(args string) []string {
				return slices.DeleteFunc([]string{"echo", "echo-twice"}, func(name string) bool { return !strings.HasPrefix(name, args) })
			}},
			{Name: "compact"}, {Name: "newer"}, {Name: "new"},
		}
	}
	r.Composer = New(shell.New(t.Context(), look.New(themes.Default(true), look.Options{}), keys.Default()), options)
	r.frame()
	return r
}

func (r *rig) frame() string {
	r.s.Settle()
	return look.Strip(strings.Join(append(r.Popup(40, 10), r.Lines(40, r.Height(40, 6))...), "\n"))
}

func (r *rig) write(text string) *rig {
	for _, c := range text {
		r.Key(tea.KeyPressMsg{Code: c, Text: string(c)})
		r.frame()
	}
	return r
}

func (r *rig) press(names ...string) *rig {
	for _, name := range names {
		key := keys.Press(name)
		if top := r.s.Top(); top != nil {
			top.Key(key)
		} else {
			r.Key(key)
		}
		r.frame()
	}
	return r
}

func (r *rig) holds(want string) *rig {
	r.t.Helper()
	if got := r.text(); got != want {
		r.t.Fatalf("the input holds %.80q, want %.80q", got, want)
	}
	return r
}

func (r *rig) shows(want string) *rig {
	r.t.Helper()
	if got := r.frame(); !strings.Contains(got, want) {
		r.t.Fatalf("no %q in\n%s", want, got)
	}
	return r
}

func (r *rig) lastSent(want string) *rig {
	r.t.Helper()
	if len(r.sent) == 0 || r.sent[len(r.sent)-1].Text != want {
		r.t.Fatalf("sent %.80v, want %.80q", r.sent, want)
	}
	return r
}

func TestEditing(t *testing.T) {
	r := newRig(t, Options{})
	r.write("one two").press("ctrl+w").holds("one ").press("ctrl+a", "ctrl+y").holds("twoone ")
	r.press("ctrl+_", "ctrl+_").holds("one two")
	r.press("ctrl+j").write("three").press("up").write("!").holds("one t!wo\nthree")
	r.Clear()
	r.holds("").press("ctrl+_", "enter").lastSent("one t!wo\nthree").holds("")
}

func TestTheCursorCountsCells(t *testing.T) {
	r := newRig(t, Options{}).write("中e\u0301😀")
	for _, want := range []int{7, 5, 4, 2} {
		if x, y, _ := r.Cursor(); x != want || y != 0 {
			t.Errorf("the cursor is at %d,%d, want %d,0", x, y, want)
		}
		r.press("left")
	}
}

func TestGlobalKeysPassThrough(t *testing.T) {
	r := newRig(t, Options{}).write("text")
	for _, key := range []tea.KeyPressMsg{{Code: tea.KeyTab}, {Code: tea.KeyEscape}, {Code: tea.KeyPgUp}, {Code: 'f', Mod: tea.ModCtrl}, {Code: 'z', Mod: tea.ModCtrl}} {
		if r.Key(key) {
			t.Errorf("the input took %s", key)
		}
	}
}

func TestAPasteIsOneEdit(t *testing.T) {
	r := newRig(t, Options{}).write("a ")
	r.Paste("b\r\nc\x1b[31m\rd")
	r.holds("a b\nc\nd").press("ctrl+_").holds("a ")
	long := strings.Repeat("a line of text\n", 70_000)
	r.Paste(long)
	r.shows("[pasted #1: 70000 lines, 1.1 MB]").press("backspace").holds("a ")
	r.press("ctrl+_").write("end").press("enter").lastSent("a " + long + "end")
	r.press("up").shows("[pasted").holds("a " + long + "end")
}

func TestHistoryLastsAcrossRuns(t *testing.T) {
	options := Options{HistoryFile: filepath.Join(t.TempDir(), "data", "history"), Redact: strings.NewReplacer("sk-1", "***").Replace}
	one, beside := newRig(t, options), newRig(t, options)
	one.write("first sk-1").press("enter")
	beside.write("two").press("ctrl+j").write("lines").press("enter")
	file, _ := os.OpenFile(options.HistoryFile, os.O_APPEND|os.O_WRONLY, 0)
	fmt.Fprint(file, "\n\"cut sho")
	file.Close()
	one.write("/new").press("enter")

	r := newRig(t, options).write("draft")
	r.press("up").holds("/new").press("up").holds("two\nlines").press("up", "up").holds("first ***").press("up").holds("first ***")
	r.press("down", "down", "down").holds("draft")
	r.press("ctrl+r").s.Top().(shell.Paster).Paste("lines")
	r.press("enter").holds("two\nlines")
}

func TestCommandsComplete(t *testing.T) {
	r := newRig(t, Options{})
	r.write("/c").shows("/call TOOL [JSON]  Call a").press("enter").shows("> /call TOOL [JSON]").holds("/call ")
	r.press("down", "tab").holds("/call echo-twice ").press("enter")
	r.write("/call echo").press("enter").lastSent("/call echo")
	r.write("/call").press("enter").lastSent("/call")
	r.write("/new").press("enter").lastSent("/new")
	r.write("/comp").press("enter").lastSent("/compact")
	r.write("/cmt").shows("/compact").press("enter").lastSent("/cmt")
	r.write("/comp").press("esc", "enter").lastSent("/comp")
}

func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestMentionsComplete(t *testing.T) {
	inFolder(t, map[string]string{"docs/my notes.md": "", "docs/deep/pump.txt": "", ".env": "", "new.txt": ""})
	var r *rig
	r = newRig(t, Options{Mentions: func(prefix string) []Mention {
		if prefix != "pl" && prefix != "n" {
			return nil
		}
		return []Mention{{Label: "plant://manual", Pick: func() { r.Attach(shell.Attachment{Label: "manual", Text: "abc"}) }}}
	}})
	r.write("@").press("tab").holds("@docs/").write("m").press("tab").holds(`@"docs/my notes.md" `)
	r.Clear()
	r.write("see @pump").press("tab").holds("see @docs/deep/pump.txt ")
	r.Clear()
	r.write("@n").press("tab").holds("@new.txt ")
	r.Clear()
	r.write("@pl").press("tab").holds("").shows("[@manual 3 B]").press("backspace")
	if !r.Empty() {
		t.Error("backspace left the attachment")
	}
}

func TestRestoreKeepsWhatWasTypedSince(t *testing.T) {
	r := newRig(t, Options{}).write("later")
	r.Restore(Draft{Text: "earlier", Attachments: []shell.Attachment{{Label: "a"}}})
	if r.press("enter").lastSent("earlier\nlater"); len(r.sent[0].Attachments) != 1 {
		t.Errorf("sent %v", r.sent)
	}
}

func TestReadMentions(t *testing.T) {
	inFolder(t, map[string]string{
		"a.txt": "\ufeffhello", "b c.md": "spaced", "wide.txt": "\xff\xfeh\x00i\x00", "dir/x": "", "shot.png": "\x89PNG\r\n\x1a\n....",
		"blob": "\x00\x01\x02", "big": strings.Repeat("x", maxTextBytes+1),
	})
	got, err := ReadMentions("Read @a.txt, (@\"b c.md\") @wide.txt @shot.png? @a.txt me@blob @nobody @dir\n```\n@blob\n```")
	if err != nil || len(got) != 4 || got[0].Text != "hello" || got[1].Text != "spaced" || got[2].Text != "hi" || got[3].Images[0].MIME != "image/png" {
		t.Errorf("got %v, %v", got, err)
	}
	for text, want := range map[string]string{"@blob": "neither UTF-8 text nor", "@big": "over the limit of 4 MiB"} {
		if _, err := ReadMentions(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestAFoldedPasteAttachesNothing(t *testing.T) {
	inFolder(t, map[string]string{"mine": "a", "secret": "b"})
	r := newRig(t, Options{}).write("@mine ")
	r.Paste(strings.Repeat("see @secret\n", foldLines+1))
	if got, err := r.press("enter").sent[0].Mentioned(); err != nil || len(got) != 1 || got[0].Label != "mine" {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzMentions(f *testing.F) {
	f.Add("a @b @\"c d\" (@e) @\" \n```\n@")
	f.Fuzz(func(t *testing.T, text string) {
		for _, word := range mentions(text) {
			if !strings.Contains(text, "@"+word) && !strings.Contains(text, `@"`+word) {
				t.Errorf("%q is not mentioned in %q", word, text)
			}
		}
	})
}

func TestAnySizeFits(t *testing.T) {
	r := newRig(t, Options{})
	r.Attach(shell.Attachment{Label: "中文.txt"})
	r.write("/c")
	for width := range 12 {
		for height := range 4 {
			lines := r.Lines(width, height)
			if len(lines) != height || slices.ContainsFunc(append(lines, r.Popup(width, height)...), func(line string) bool { return look.Width(line) != width }) {
				t.Errorf("at %dx%d: %q", width, height, lines)
			}
		}
	}
}

func BenchmarkPaste(b *testing.B) {
	for _, megabytes := range []int{1, 10} {
		text := strings.Repeat("a line of text.\n", megabytes<<16)
		b.Run(fmt.Sprintf("paste/%dMB", megabytes), func(b *testing.B) {
			r := newRig(b, Options{})
			for b.Loop() {
				r.Composer = New(r.s, r.options)
				r.Paste(text)
				r.frame()
			}
		})
		b.Run(fmt.Sprintf("key/%dMB", megabytes), func(b *testing.B) {
			r := newRig(b, Options{})
			r.Paste(text)
			for b.Loop() {
				r.write("x").press("backspace")
			}
		})
	}
}
