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
	closed int
}

func (b *box) Closed() { b.closed++ }

func TestClosingIsToldOnce(t *testing.T) {
	s := shelltest.New(t)
	lower, upper := &box{}, &box{}
	s.Open(lower)
	s.Open(upper)
	s.Close(lower)
	s.Close(lower)
	if lower.closed != 1 || s.Top() != upper {
		t.Fatalf("closed %d times, with %v on top", lower.closed, s.Top())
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
		if err := shell.OpenBrowser(address); err == nil || !strings.Contains(err.Error(), "not an http") {
			t.Errorf("%s: %v", address, err)
		}
	}
}
