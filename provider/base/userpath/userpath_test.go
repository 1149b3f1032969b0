package userpath_test

import (
	"testing"

	"github.com/triptych/triptych/provider/base/userpath"
)

func TestOnlyALeadingTildeIsTheHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for path, want := range map[string]string{"~": home, "~/a/": home + "/a/", "~ada/a": "~ada/a", "a/~/b": "a/~/b", "": ""} {
		if got := userpath.ExpandHome(path); got != want {
			t.Errorf("%q gives %q, want %q", path, got, want)
		}
	}
}
