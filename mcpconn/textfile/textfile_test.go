package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for name, data := range map[string]string{
		"utf-8": "hé", "bom": "\xef\xbb\xbfhé", "utf-16le": "\xff\xfeh\x00\xe9\x00", "utf-16be": "\xfe\xff\x00h\x00\xe9",
	} {
		if got, err := Decode([]byte(data)); got != "hé" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestReadRefusesPastTheLimit(t *testing.T) {
	_, err := ReadFrom(strings.NewReader("12345"), "notes.txt", 4)
	if err == nil || !strings.Contains(err.Error(), "notes.txt is larger than the limit of 4 B") {
		t.Errorf("got %v", err)
	}
}

func TestWritePrivateWritesThroughALink(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "sub", "real"), filepath.Join(t.TempDir(), "link")
	if err := WritePrivate(target, []byte("old")); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	if err := WritePrivate(link, []byte("new")); err != nil {
		t.Fatal(err)
	}
	info, _ := os.Stat(target)
	if got, _ := Read(target, 10); got != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("got %q with mode %v", got, info.Mode())
	}
}
