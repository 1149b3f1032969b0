package session

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func packed(t *testing.T, old, body string) Wire {
	var w Wire
	w.setBody([]byte(old), []byte(body))
	if got, err := w.apply([]byte(old)); err != nil || string(got) != body || !utf8.ValidString(w.Middle) {
		t.Fatalf("%v: %+v gives %q, want %q", err, w, got, body)
	}
	return w
}

func numberedMessages(from, to int) string {
	var text strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&text, `{"role":"user","content":"泵 %d %s"},`, n, strings.Repeat(fmt.Sprint(n*n, "é "), 20))
	}
	return text.String()
}

func TestAChangeBeforeTheHistoryDoesNotRepeatIt(t *testing.T) {
	old := `{"tools":[a,b],"messages":[` + numberedMessages(0, 500) + `]}`
	for name, body := range map[string]string{
		"other tools":      `{"tools":[a,c,d],"messages":[` + numberedMessages(0, 501) + `]}`,
		"a sliding window": `{"tools":[a,b],"messages":[` + numberedMessages(200, 501) + `]}`,
		"a pruned result":  `{"tools":[b],"messages":[` + numberedMessages(0, 100) + "gone" + numberedMessages(110, 501) + `]}`,
	} {
		if w := packed(t, old, body); len(w.Middle) > 500 {
			t.Errorf("%s: %d of %d bytes are stored", name, len(w.Middle), len(body))
		}
	}
}

func FuzzDelta(f *testing.F) {
	f.Add("é", "è", "泵", "汞", uint8(9))
	f.Add("a", "", "", "b", uint8(200))
	f.Fuzz(func(t *testing.T, a, b, c, d string, messages uint8) {
		shared := numberedMessages(0, int(messages%16)) + strings.Repeat(c, int(messages))
		if old, body := a+shared+c+shared+a, b+shared+d+shared+d; utf8.ValidString(old) && utf8.ValidString(body) {
			packed(t, old, body)
		}
	})
}
