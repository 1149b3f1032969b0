package textfile

import (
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
