package composer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPastingFromTheClipboard(t *testing.T) {
	const png = `printf '\211PNG\r\n\032\n'`
	for _, c := range []struct{ name, xclip, shows, warns string }{
		{"an image", `case "$*" in *image/png) ` + png + `;; *) exit 1;; esac`, "[@clipboard.png 8 B]", ""},
		{"only a JPEG", `case "$*" in *image/jpeg) printf '\377\330\377';; *) exit 1;; esac`, "[@clipboard.jpeg 3 B]", ""},
		{"text, whatever is asked for", "printf words", "> words", ""},
		{"nothing", "exit 1", "", "finds no text and no PNG"},
		{"too much", png + "; head -c 21000000 /dev/zero", "", "over the limit of 20 MiB"},
		{"no end", "exec cat /dev/zero", "", "over the limit of 20 MiB"},
		{"no desktop", "", "", "wl-paste or xclip"},
	} {
		t.Run(c.name, func(t *testing.T) {
			folder := t.TempDir()
			if err := os.WriteFile(filepath.Join(folder, "xclip"), []byte("#!/bin/sh\n"+c.xclip), 0o700); err != nil {
				t.Fatal(err)
			}
			t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
			t.Setenv("WAYLAND_DISPLAY", "")
			t.Setenv("WSL_DISTRO_NAME", "")
			if t.Setenv("DISPLAY", "none"); c.xclip == "" {
				t.Setenv("DISPLAY", "")
			}
			r := newRig(t, Options{}).press("ctrl+v").shows(c.shows)
			if notice, _ := r.s.Notice(); !strings.Contains(notice, c.warns) || r.Empty() != (c.warns != "") {
				t.Errorf("the notice is %q, and the input shows\n%s", notice, r.frame())
			}
		})
	}
}
