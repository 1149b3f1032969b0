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
	for data, want := range map[string]string{
		"h\x00\xe9\x00": "hé", "\x00h\x00\xe9": "hé", "Malm\xf6": "Malmö", "": "",
		"\xff Größe: насос":             "ÿ Größe: насос", // One stray byte spoils no other word.
		"\ufeffGröße \xff":              "Größe \ufffd",
		"\x84Sch\xf6nen Gru\xdf\x93":    "„Schönen Gruß“", // The last two bytes are valid UTF-8 by chance.
		"Malm\xf6, G\xe4vle, Malmö":     "Malmö, Gävle, Malmö",
		"<meta charset=koi8-r>\xc4\xc1": "<meta charset=koi8-r>да",
		"<meta charset=koi8-r>да":       "<meta charset=koi8-r>да",
		strings.Repeat("a", 2000) + "ö": strings.Repeat("a", 2000) + "ö",
	} {
		if got, err := Decode([]byte(data)); got != want || err != nil {
			t.Errorf("%.40q: got %.40q, %v", data, got, err)
		}
	}
	if got, err := DecodeAs([]byte("\xe4\xe0"), "text/plain; charset=windows-1251"); got != "да" {
		t.Errorf("with a declared charset: got %q, %v", got, err)
	}
}

func TestReadRefusesPastTheLimit(t *testing.T) {
	_, err := ReadFrom(strings.NewReader("12345"), "notes.txt", 4)
	if err == nil || !strings.Contains(err.Error(), "notes.txt is larger than the limit of 4 B") {
		t.Errorf("got %v", err)
	}
}
