package redact_test

import (
	"net/http"
	"testing"

	"github.com/triptych/triptych/provider/redact"
)

func TestASecretIsHiddenInEachSpelling(t *testing.T) {
	var secrets redact.Secrets
	secrets.Add("Bearer sk-1234", "sk-1234-longer", `a"b/c 9`, "ollama", "not-needed", "")
	for text, want := range map[string]string{
		"sk-1234, sk-1234-longer":    "[redacted], [redacted]",
		`{"key":"a\"b/c 9"}`:         `{"key":"[redacted]"}`,
		"q=a%22b%2Fc+9":              "q=[redacted]",
		"ollama says it: not-needed": "ollama says it: not-needed",
	} {
		data := []byte(text)
		if got, raw := secrets.String(text), string(secrets.Bytes(data)); got != want || raw != want || string(data) != text {
			t.Errorf("%s gave %s and %s, and became %s; want %s", text, got, raw, data, want)
		}
	}
}

func TestANameGivesACredentialAway(t *testing.T) {
	var none *redact.Secrets
	none.Add("sk-1234")
	const want = "https://[redacted]@host/a@b?api_key=[redacted]&page=2&sig=[redacted]"
	if got := none.URL("https://me:p@ss@host/a@b?api_key=k&page=2&sig=s"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	header := http.Header{"Authorization": {"Bearer t"}, "X-Api-Key": {"k"}, "Accept": {"text/plain"}}
	hidden := none.Header(header)
	for name, want := range map[string]string{"Authorization": "Bearer [redacted]", "X-Api-Key": "[redacted]", "Accept": "text/plain"} {
		if got := hidden.Get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if header.Get("X-Api-Key") != "k" {
		t.Error("the header that is to be sent was changed")
	}
}
