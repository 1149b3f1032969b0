package dialog

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/triptych/triptych/ui/internal/widget/shell/shelltest"
)

const awkward = "plain\n\ttabbed 中文 wide 👩‍🔬 ⚠️\r\n\x1b]0;title\a\x1b[2J\u202eend \xff"

func TestEveryDialogFitsAnySize(t *testing.T) {
	s := shelltest.New(t)
	OpenConfirm(s.Shell, ConfirmSpec{Title: awkward, Text: awkward})
	OpenInput(s.Shell, InputSpec{Title: awkward, Note: awkward, Text: awkward})
	OpenEditor(s.Shell, EditorSpec{Title: awkward, Note: awkward, Text: awkward, Format: JSON})
	OpenViewer(s.Shell, ViewerSpec{Tabs: []Tab{{Name: awkward, Text: awkward}, {Name: "b"}}})
	OpenPicker(s.Shell, PickerSpec{
		Items:   []Item{{Label: awkward, Detail: awkward, Right: awkward}, {Label: awkward}},
		Preview: func(Item, int, int) []string { return []string{"preview"} },
	}).SetStatus(awkward)
	for _, d := range s.Dialogs() {
		shelltest.Fits(t, d)
	}
}

func TestPickerPutsTheClosestNameFirst(t *testing.T) {
	items := []Item{{Label: "remodel"}, {Label: "theme", Detail: "pick a model's look"}, {Label: "my-odd-label"}, {Label: "/models"}, {Label: "/model"}}
	for query, want := range map[string]string{"model": "/model", "pick look": "theme", "myodl": "my-odd-label", "REM": "remodel", "zzz": ""} {
		s, chosen := shelltest.New(t), ""
		OpenPicker(s.Shell, PickerSpec{Items: items, Choose: func(item Item) { chosen = item.Label }})
		if s.Type(query).Press("enter"); chosen != want {
			t.Errorf("%q chose %q, want %q", query, chosen, want)
		}
	}
}

func TestViewerFindsTextInAHugeLine(t *testing.T) {
	s := shelltest.New(t)
	filler := strings.Repeat("lorem ipsum ", 50_000)
	OpenViewer(s.Shell, ViewerSpec{Tabs: []Tab{{Text: filler + "Needle-one " + filler + "needle-two"}}})
	s.See("lorem").Lacks("Needle").Press("/").Type("NEEDLE").Press("enter").See("Needle-one", "1 of 2")
	s.Press("n").See("needle-two", "2 of 2").Press("n").See("Needle-one")
}

func TestViewerShowsAnImage(t *testing.T) {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 64, 32))); err != nil {
		t.Fatal(err)
	}
	s := shelltest.New(t)
	v := OpenViewer(s.Shell, ViewerSpec{Tabs: []Tab{{Name: "text", Text: "words"}, {Name: "image", Data: data.Bytes()}}})
	s.Press("tab").See("64×32")
	if shown := v.Pictures(); len(shown) != 1 || shown[0].Y != 3 || shown[0].Image.Bounds().Dx() != 64 {
		t.Errorf("the pictures are %+v", shown)
	}
	shelltest.Fits(t, v)
	if s.Press("tab").See("words"); v.Pictures() != nil {
		t.Error("the picture lies over another tab")
	}
}

func TestInputKeepsRefusedText(t *testing.T) {
	s, got := shelltest.New(t), ""
	OpenInput(s.Shell, InputSpec{Submit: func(text string) { got = text }, Check: func(_ context.Context, text string) error {
		if len(text) < 3 {
			return errors.New("too short")
		}
		return nil
	}})
	s.Type("ab").Press("enter").See("too short").Type("c").Press("enter").Until("it is taken", func() bool { return got == "abc" })
}

func TestEditorWarnsBeforeItDropsChanges(t *testing.T) {
	s, submitted := shelltest.New(t), false
	editor := OpenEditor(s.Shell, EditorSpec{Text: "text", Submit: func(string) { submitted = true }})
	s.Type("more ").Press("esc").See("again drops your changes", "more text").Press("esc")
	if s.IsOpen(editor) || submitted {
		t.Fatalf("open: %t, submitted: %t; want neither", s.IsOpen(editor), submitted)
	}
}

func TestSaveAsksBeforeItReplacesAFile(t *testing.T) {
	s, path := shelltest.New(t), filepath.Join(t.TempDir(), "out.bin")
	holds := func(want string) {
		t.Helper()
		if got, err := os.ReadFile(path); string(got) != want {
			t.Fatalf("the file holds %q, %v; want %q", got, err, want)
		}
	}
	Save(s.Shell, path, []byte("first"))
	s.Press("enter").See("Saved")
	Save(s.Shell, path, []byte("2nd"))
	s.Press("enter").See("Replace the file").Press("n").Settle()
	holds("first")
	s.Press("enter").See("Replace the file").Press("y").Settle()
	holds("2nd")
}

// FuzzRows holds that wrapping loses nothing, and finds the same rows from any place in the text.
func FuzzRows(f *testing.F) {
	f.Add(awkward, uint8(7))
	f.Add(strings.Repeat("é", segmentSize+3), uint8(200))
	f.Fuzz(func(t *testing.T, text string, width uint8) {
		var joined strings.Builder
		for _, r := range rowsFrom(text, 0, len(text)+1, int(width)) {
			joined.WriteString(text[r.start:min(r.next, len(text))])
			if found := rowAt(text, r.start, int(width)); found != r {
				t.Fatalf("row %v is found as %v", r, found)
			}
		}
		if joined.String() != text {
			t.Fatalf("the rows make %q", joined.String())
		}
	})
}
