package runes

import "testing"

func TestHeadCutsBetweenCharacters(t *testing.T) {
	for _, c := range []struct {
		text  string
		limit int
		want  string
	}{
		{"a😀b", 0, ""}, {"a😀b", 4, "a"}, {"a😀b", 5, "a😀"}, {"a😀b", 9, "a😀b"}, {"😀", 3, ""},
		{"\x80\x80\x80\x80\x80\x80", 5, "\x80\x80\x80\x80\x80"},
	} {
		if got := Head(c.text, c.limit); got != c.want {
			t.Errorf("%q to %d bytes: got %q, want %q", c.text, c.limit, got, c.want)
		}
	}
}
