//go:build linux

package stories

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// answers checks the backend's answer to a request, and that it goes on serving.
func (b runningBackend) answers(t *testing.T, line string, body io.Reader, status int, says string) {
	t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, b.url+path, body)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+teamKey)
	request.Header.Set("Content-Type", plainJSON)
	response, err := (&http.Client{Timeout: 10 * storytest.Patience}).Do(request)
	if err != nil {
		t.Fatalf("%.100s: %.300v", line, err)
	}
	defer response.Body.Close()
	if text, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(text), says) {
		t.Errorf("%.100s: got %s %.300s, want %d with %q", line, response.Status, text, status, says)
	}
	if path != "/health" {
		b.answers(t, "GET /health", nil, 200, "ok")
	}
}

func backendLimits() []limit {
	const records, files = "POST /api/v1/data/d/records", "POST /api/v1/data/d/files?name=a.csv"
	row := padded("1,…\n", 64*kib, "=")
	listFrom := func(t *testing.T, home *storytest.Home, reply io.Reader) *storytest.Result {
		home.Env["TRIPTYCH_API_KEY"] = teamKey
		return home.Run("data", "list", "--backend", website(t, func(w http.ResponseWriter, _ *http.Request) { pour(w, plainJSON, reply) }))
	}
	return []limit{
		limitOf("A request's JSON body", "32 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				body := padded(`{"data":[…{"n":1}]}`, 32*mib, padded(`{"text":"…"},`, kib, "word "))
				startBackend(t, home).answers(t, records, strings.NewReader(body), 200, `"inserted":32768`)
			}).within(1024),
			over(func(t *testing.T, home *storytest.Home) {
				backend := startBackend(t, home)
				for _, route := range []string{records, "POST /mcp", "POST /api/v1/tools/execute", "POST /api/v1/knowledge/kb/documents", "POST /api/v1/memory/m/items"} {
					backend.answers(t, route, endless("{", " "), 413, "32 MiB")
				}
			}).within(1024)),
		limitOf("A request's URL and headers", "128 KiB",
			under(func(t *testing.T, home *storytest.Home) {
				startBackend(t, home).answers(t, padded("GET /api/v1/data?x=", 127*kib, "x"), nil, 200, "[]")
			}),
			over(func(t *testing.T, home *storytest.Home) {
				startBackend(t, home).answers(t, padded("GET /api/v1/data?x=", 140*kib, "x"), nil, 431, "Too Large")
			})),
		limitOf("An uploaded table", "2 GiB",
			under(func(t *testing.T, home *storytest.Home) {
				startBackend(t, home).answers(t, files, repeated("n,text\n", row, 32767, ""), 200, `"inserted":32767`)
			}).within(256),
			over(func(t *testing.T, home *storytest.Home) {
				startBackend(t, home).client(t).Run("data", "add", "d", vast(t, home, "a.csv")).Exits(1).Says("2 GiB")
			}),
			over(func(t *testing.T, home *storytest.Home) {
				startBackend(t, home).answers(t, files, endless("n,text\n", row), 413, "2048 MiB")
			}).within(256)),
		limitOf("What one key stores", "10 GiB, or `--quota`",
			under(func(t *testing.T, home *storytest.Home) {
				startBackend(t, home, "--quota", "2MiB").answers(t, files, repeated("n,text\n", row, 28, ""), 200, `"inserted":28`)
			}),
			over(func(t *testing.T, home *storytest.Home) {
				client := startBackend(t, home, "--quota", "2MiB").client(t)
				client.Run("knowledge", "add", "kb", client.Write("a.txt", "the old text")).Succeeds()
				client.Run("knowledge", "add", "kb", client.Write("a.txt", padded("", 3*mib, "= "))).Exits(1).Says("quota of 2.0 MiB", "507")
				client.Run("mcp", "call", "--knowledge", "kb", "knowledge.search", `{"query":"old"}`).Prints("the old text")
			})),
		limitOf("A backend's reply", "256 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				listFrom(t, home, repeated(`[{"name":"flows"}`, " ", 255*mib, "]")).Succeeds().Prints("flows")
			}).within(2048),
			over(func(t *testing.T, home *storytest.Home) {
				listFrom(t, home, endless("[", " ")).Exits(1).Says("256 MiB")
			}).within(2048)),
		limitOf("`--tls-cert`, `--tls-key`", "1 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				web := httptest.NewTLSServer(nil)
				defer web.Close()
				key, err := x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey)
				if err != nil {
					t.Fatal(err)
				}
				both := home.Write("both.pem", padded(someCertificate()+string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})), mib, "\n"))
				startBackend(t, home, "--tls-cert", both, "--tls-key", both)
			}),
			over(func(_ *testing.T, home *storytest.Home) {
				home.Env["TRIPTYCH_API_KEY"] = teamKey
				home.Run("serve", "--listen", ":0", "--tls-cert", "/dev/zero", "--tls-key", "/dev/zero").Exits(2).Says("1 MiB")
			})),
	}
}
