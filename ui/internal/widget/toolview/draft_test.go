package toolview

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzADraftReadsAsAParserWould takes the inside of a JSON string, and the size of the pieces that it arrives in.
func FuzzADraftReadsAsAParserWould(f *testing.F) {
	for _, inside := range []string{``, `a\"b\\`, `é\u00e9\ud83d\ude00\n`, `{a: [1, 2]}`, `\uD83D`, `\ud83d\ud83d\ude00`, `\ud83dé\ude00`, `\ud83d\"`, `\q\u12`, strings.Repeat(`ab\t`, draftBytes)} {
		f.Add(inside, uint8(0))
	}
	f.Fuzz(func(t *testing.T, inside string, size uint8) {
		arguments := `{"path": "a.py", "text": "` + inside + `", "n": [1]}`
		var d Draft
		for rest := arguments; rest != ""; {
			n := min(1+int(size), len(rest))
			d.Append(rest[:n])
			if rest = rest[n:]; len(d.head) > draftBytes || len(d.tail) > 2*draftBytes || len(d.escape) > len(`\ud83d\ude00`) {
				t.Fatalf("it holds %d, %d and %d bytes", len(d.head), len(d.tail), len(d.escape))
			}
		}
		var text string
		if !utf8.ValidString(inside) || json.Unmarshal([]byte(`"`+inside+`"`), &text) != nil {
			return
		}
		// Half of a surrogate pair may show as the replacement character, or as nothing.
		got, want := strings.ReplaceAll(string(d.tail), "\ufffd", ""), strings.ReplaceAll("path: a.py\ntext: "+text+"\nn: 1", "\ufffd", "")
		if got = strings.ToValidUTF8(got, ""); !strings.HasSuffix(want, got) || got != want && len(d.tail) < draftBytes {
			t.Errorf("%s reads as %q, want %q", arguments, got, want)
		}
		if subject := d.Summary().Subject; subject != "a.py" || d.Size != len(arguments) {
			t.Errorf("%s is about %q, in %d bytes", arguments, subject, d.Size)
		}
	})
}
