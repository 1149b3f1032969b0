package privatefile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWriteWritesThroughALink(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "sub", "real"), filepath.Join(t.TempDir(), "link")
	if err := Write(target, []byte("old")); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	if err := Write(link, []byte("new")); err != nil {
		t.Fatal(err)
	}
	info, _ := os.Stat(target)
	if got, _ := os.ReadFile(target); string(got) != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("got %q with mode %v", got, info.Mode())
	}
}
