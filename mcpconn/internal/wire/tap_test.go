package wire

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzReceive(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"result":{}}`, `[{"jsonrpc":"2.0","id":"1","result":1},7]`, "\ufeff {\"id\":\"a\",\n\"method\":\"ping\",\"params\":{}}\r\n",
		`banner{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"a"}}`, `{"jsonrpc":"2.0","id":1,"result":NaN}`,
		`{"jsonrpc":"2.0","id":"007","result":{}}`, `{"jsonrpc":"2.0","id":null,"error":{"code":1}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		shown := 0
		l := newLink(Peer{Observe: func(Event) { shown++ }, Notify: func(method string, params []byte) {
			if len(params) > 0 && !json.Valid(params) {
				t.Errorf("%s has the params %q", method, params)
			}
		}})
		defer l.Fail(nil)
		l.receive(data, "", func(message []byte) {
			if line := oneLine(message); !json.Valid(line) || bytes.ContainsAny(line, "\r\n") {
				t.Errorf("passed on %q", line)
			}
		})
		if shown == 0 && len(bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))) > 0 {
			t.Error("it went unseen")
		}
	})
}

func TestEndlessNestingIsJunk(t *testing.T) {
	var kind Kind
	l := newLink(Peer{Observe: func(e Event) { kind = e.Kind }})
	defer l.Fail(nil)
	l.receive(append([]byte(`{"jsonrpc":"2.0","id":1,"result":`), bytes.Repeat([]byte("["), 30<<20)...), "", nil)
	if kind != Junk {
		t.Errorf("it is %s", kind)
	}
}
