package stories

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/triptych/triptych/mcpconn/builtin/backend"
	"github.com/triptych/triptych/mcpconn/builtin/data"
	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/knowledge"
	"github.com/triptych/triptych/mcpconn/builtin/memory"
	"github.com/triptych/triptych/mcpconn/builtin/search"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

const teamKey = "0123456789abcdef-team"

type runningBackend struct {
	*storytest.Process
	url string
}

func startBackend(t *testing.T, home *storytest.Home, flags ...string) runningBackend {
	t.Helper()
	home.Env["TRIPTYCH_API_KEY"] = teamKey
	server := home.Spawn(append([]string{"serve", "--listen", ":0"}, flags...)...)
	return runningBackend{server, server.Await(`serving (https?://127\.0\.0\.1:\d+)`)[1]}
}

// client returns a home that has nothing but the backend's address and key.
func (b runningBackend) client(t *testing.T) *storytest.Home {
	home := storytest.New(t)
	home.Env["TRIPTYCH_API_KEY"], home.Env["TRIPTYCH_BASE_URL"] = teamKey, b.url
	return home
}

func TestServeRefusesToStartUnsafely(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Run("serve", "--listen", ":0").Exits(2).Says("TRIPTYCH_API_KEY")
	home.Env["TRIPTYCH_API_KEY"] = "short"
	home.Run("serve", "--listen", "192.0.2.1:0").Exits(2).Says("at least 16 characters") // an address for documentation, which no machine has
	home.Run("serve", "--listen", "8321").Exits(2).Says("HOST:PORT")
	home.Run("serve", "--listen", ":0", "--tls-cert", "c.pem").Exits(2).Says("--tls-key")
}

func TestAClientChatsThroughTheBackendBesideLocalTools(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, providertest.Calls(
		providertest.Call{Name: "memory_add", Arguments: `{"content":"Works nights"}`},
		providertest.Call{Name: "readfile", Arguments: `{"filename":"local.txt"}`},
	), providertest.Reasoning("Hm.").Text("Both are done."))
	server := startBackend(t, storytest.New(t), model.Flags()...)
	home := server.client(t)
	home.Write("local.txt", "only here")
	screen := home.Screen("--memory")
	screen.Match(`memory .*2 tools`).Say("go").See("Both are done.")
	screen.See("memory.add on backend", "readfile local.txt").Quit()
	if results := strings.Join(model.Requests()[1].Results(), " "); !strings.Contains(results, "Works nights") || !strings.Contains(results, "only here") {
		t.Errorf("the model got %s", results)
	}
	server.client(t).Run("memory", "list").Prints("Works nights")
	server.Await("POST /api/v1/llm/create 200")
	if log := server.Stderr(); strings.Contains(log, teamKey) || strings.Contains(log, "nights") {
		t.Errorf("the log tells too much:\n%s", log)
	}
}

func TestABackendThatIsDownIsAToolError(t *testing.T) {
	t.Parallel()
	server := startBackend(t, storytest.New(t))
	home := server.client(t)
	server.Signal(os.Kill)
	server.Wait()
	model := providertest.New(t, callOf("memory_add", `{"content":"Works nights"}`), relayResult())
	home.Run(askWith(model, "--memory", "--data", "flows", "go")...).Succeeds().Prints(`"success":false`, "cannot be reached")
	home.Run("data", "add", "flows", home.Write("f.csv", "site\nOslo\n")).Exits(1).Says(server.url)
	if home.Exists(home.DataDir+"/memory") || home.Exists(home.DataDir+"/data") {
		t.Error("something was written locally instead")
	}
}

func TestKeysFromTheSettingsOverTLS(t *testing.T) {
	t.Parallel()
	issuer := httptest.NewTLSServer(nil) // only for its certificate, which is for 127.0.0.1
	issuer.Close()
	private, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	host := storytest.New(t)
	certificate := host.Write(host.ConfigDir+"/cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})))
	host.Write(host.ConfigDir+"/key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	host.Configure("[serve]\ntls_cert = 'cert.pem'\ntls_key = 'key.pem'\n[[serve.keys]]\nname = 'sales'\nkey_env = 'SALES_KEY'\n")
	host.Env["SALES_KEY"] = "the-key-of-sales"
	home := startBackend(t, host).client(t)

	home.Run("data", "list").Exits(1).Says("certificate")
	home.Configure(fmt.Sprintf("mcp_ca_bundle = %q", certificate))
	home.Run("data", "add", "flows", home.Write("f.csv", "site\nOslo\n")).Succeeds()
	home.Env["TRIPTYCH_API_KEY"] = "the-key-of-sales"
	home.Run("data", "list").Succeeds().Omits("flows")
	home.Env["TRIPTYCH_API_KEY"] = "nobodys-key"
	home.Run("data", "list").Exits(1).Says("401", "TRIPTYCH_API_KEY")
}

func TestServeFinishesItsRequestsBeforeItStops(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("one process cannot interrupt another here")
	}
	t.Parallel()
	release := make(chan struct{})
	model := providertest.New(t, providertest.Text("Hel").Until(release).Text("lo"))
	server := startBackend(t, storytest.New(t), model.Flags()...)
	asking := server.client(t).Spawn("ask", "hi")
	storytest.Until(t, "the model is called", func() bool { return len(model.Requests()) == 1 })
	server.Signal(os.Interrupt)
	server.Await("stopping")
	close(release)
	asking.Wait().Succeeds().Prints("Hello")
	server.Wait().Succeeds()
}

// storeWord writes a word to the toolset that n picks.
func storeWord(ctx context.Context, client *backend.Client, n int, word string) (err error) {
	switch n % 3 {
	case 0:
		_, err = client.Memory().Add(ctx, memory.Scope{Name: "m", User: "u"}, memory.Draft{Content: word})
	case 1:
		_, err = client.Knowledge().Add(ctx, "kb", knowledge.Draft{Name: word, Content: word})
	default:
		table := strings.NewReader("word\n" + word)
		_, err = client.Data().Import(ctx, "d", data.File{Name: "w.csv", Content: io.NewSectionReader(table, 0, table.Size())})
	}
	return err
}

// findWord fails unless the toolset that n picks has the word once.
func findWord(ctx context.Context, client *backend.Client, n int, word string) error {
	switch query := (search.Query{Text: word}); n % 3 {
	case 0:
		return foundOnce(client.Memory().Search(ctx, memory.Scope{Name: "m", User: "u"}, query))
	case 1:
		return foundOnce(client.Knowledge().Search(ctx, []string{"kb"}, query))
	default:
		return foundOnce(client.Data().Search(ctx, []string{"d"}, query))
	}
}

func foundOnce[T any](found search.Results[T], err error) error {
	if err == nil && len(found.Results) != 1 {
		return fmt.Errorf("a word was found %d times", len(found.Results))
	}
	return err
}

func TestFiftyClientsLoseNoWriteToAKill(t *testing.T) {
	t.Parallel()
	const clients, writesBeforeKill = 50, 600
	host := storytest.New(t)
	connect := func(server runningBackend) *backend.Client {
		client, err := backend.New(server.url, teamKey, nil)
		if err != nil {
			t.Fatal(err)
		}
		return client
	}
	word := func(client, n int) string { return fmt.Sprintf("c%dw%d", client, n) }

	server := startBackend(t, host)
	var killed atomic.Bool
	var total atomic.Int64
	written := make([]int, clients)
	var running sync.WaitGroup
	for i := range clients {
		client := connect(server)
		running.Go(func() {
			var err error
			for n := 0; err == nil; n++ {
				if err = storeWord(t.Context(), client, i+n, word(i, n)); err == nil {
					written[i]++
					total.Add(1)
					err = findWord(t.Context(), client, i+n, word(i, n))
				}
			}
			if !killed.Load() || !errors.Is(err, errkind.Unavailable) {
				t.Errorf("client %d: %v", i, err)
			}
		})
	}
	storytest.Until(t, "the clients are well under way", func() bool { return total.Load() >= writesBeforeKill || t.Failed() })
	killed.Store(true)
	server.Signal(os.Kill)
	running.Wait()
	server.Wait()

	client := connect(startBackend(t, host))
	for i, count := range written {
		for n := range count {
			if err := findWord(t.Context(), client, i+n, word(i, n)); err != nil {
				t.Error("after the kill:", err)
			}
		}
	}
}
