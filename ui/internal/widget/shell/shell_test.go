package shell_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/ui/internal/widget/shell"
	"github.com/triptych/triptych/ui/internal/widget/shell/shelltest"
)

type box struct {
	shell.Dialog
	deaf   bool
	closed int
}

func (b *box) Deaf() bool { return b.deaf }
func (b *box) Closed()    { b.closed++ }

func TestKeysPassADeafDialogAndClosingIsToldOnce(t *testing.T) {
	s := shelltest.New(t)
	lower, upper := &box{}, &box{deaf: true}
	s.Open(upper)
	s.Open(lower)
	if s.Top() != upper || s.Listener() != lower {
		t.Fatal("the deaf dialog should be on top, and the one beneath should listen")
	}
	s.Close(lower)
	s.Close(lower)
	if lower.closed != 1 || s.Listener() != nil {
		t.Fatalf("closed %d times, listener %v", lower.closed, s.Listener())
	}
}

func TestPostsRunInOrder(t *testing.T) {
	s := shelltest.New(t)
	var ran []int
	for i := range 3 {
		s.Post(func() { ran = append(ran, i) })
	}
	if s.Settle(); !slices.Equal(ran, []int{0, 1, 2}) {
		t.Fatal(ran)
	}
}

func TestANoticeIsOneCleanLine(t *testing.T) {
	s := shelltest.New(t)
	s.Warn(errors.New("bad\x1b]0;title\a\nnews"))
	if text, warning := s.Notice(); text != "bad news" || !warning {
		t.Fatalf("%q, %v", text, warning)
	}
}

func TestOnlyWebAddressesAreOpened(t *testing.T) {
	t.Setenv("BROWSER", "no-such-browser")
	for _, address := range []string{"file:///notes.txt", "app://run", "-flag"} {
		if err := shell.OpenBrowser(address); err == nil || !strings.Contains(err.Error(), "no http") {
			t.Errorf("%s: %v", address, err)
		}
	}
}
