package stories

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// namingItself answers with the model that was asked for.
func namingItself() providertest.Reply {
	return providertest.Func(func(r providertest.Request) providertest.Reply {
		return providertest.Reasoning("Hm.").Text("Answer of " + r.Model)
	})
}

func addressOf(t *testing.T, model *providertest.Server) *url.URL {
	t.Helper()
	address, err := url.Parse(strings.TrimSuffix(model.URL, "/v1"))
	if err != nil {
		t.Fatal(err)
	}
	return address
}

// behindKey is model behind a gate that lets only one key through. It is not started yet.
func behindKey(t *testing.T, model *providertest.Server, key string) *httptest.Server {
	t.Helper()
	proxy := httputil.NewSingleHostReverseProxy(addressOf(t, model))
	gate := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key && r.Header.Get("X-Api-Key") != key {
			http.Error(w, `{"error":"who are you"}`, http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	gate.Config.ErrorLog = log.New(io.Discard, "", 0) // of the handshakes that are meant to fail
	t.Cleanup(gate.Close)
	return gate
}

func TestTheFirstRunFindsALocalServerAndKeepsThePrompt(t *testing.T) {
	t.Parallel()
	model, home := providertest.New(t, namingItself()), storytest.New(t)
	model.SetModels(provider.ModelInfo{ID: "an-embedder"}, provider.ModelInfo{ID: "found", Window: 32000})
	address := addressOf(t, model)
	_, deadPort, _ := strings.Cut(deadAddress(t), "127.0.0.1:")
	home.Write(filepath.Join(home.ConfigDir, "config.toml"), fmt.Sprintf("local_ports = [%s, %s]", deadPort, address.Port()))

	screen := home.Screen().See("No model is set", address.Host+" is running, with 1 model").Lacks(deadPort)
	screen.Say("my question").See(address.Host+"/found", "Paste an API key").Lacks("an-embedder").Press("enter")
	screen.See("The model is now", "my question").Press("enter").See("Answer of found").Quit()
	home.Run("ask", "again").Succeeds().Prints("Answer of found")
}

func TestTheFirstRunOffersAKeyWithoutUsingIt(t *testing.T) {
	t.Parallel()
	model, home := providertest.New(t, namingItself()), storytest.New(t)
	home.Env["ANTHROPIC_API_KEY"], home.Env["ANTHROPIC_BASE_URL"] = providertest.Key, model.URL
	screen := home.Screen().See("Anthropic has a key in", "ANTHROPIC_API_KEY").Press("enter")
	screen.See("anthropic/test-model").Press("enter").See("The model is now").Say("hi").See("Answer of test-model").Quit()
	if got := model.Requests()[0].API; got != provider.APIMessages {
		t.Errorf("the format is %s", got)
	}
}

func TestAPastedKeyIsTestedThenSavedPrivately(t *testing.T) {
	t.Parallel()
	const key = "sk-ant-right-0123456789abcdef"
	gate, home := behindKey(t, providertest.New(t, namingItself()), key), storytest.New(t)
	gate.Start()
	home.Env["ANTHROPIC_BASE_URL"] = gate.URL
	saved := filepath.Join(home.DataDir, "models.json")

	screen := home.Screen().See("No model is set").Press("enter").See("Connect to a URL").Say("paste").See("It is tested")
	screen.Paste(key+"x").Press("enter").See("the key was refused", "who are you")
	if home.Exists(saved) {
		t.Error("a refused key was saved")
	}
	screen.Press("backspace", "enter").See("anthropic/test-model").Press("enter").See("The model is now").Quit()
	if info, err := os.Stat(saved); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(screen.Output(), key) {
		t.Errorf("the key was shown, or its file is %v, %v", info, err)
	}
	home.Run("ask", "--debug", "hi").Succeeds().Prints("Answer of test-model").Omits(key)

	elsewhere := providertest.New(t)
	home.Env["ANTHROPIC_BASE_URL"] = elsewhere.URL
	home.Run("ask", "hi").Succeeds()
	if got := elsewhere.Requests()[0].Header.Get("X-Api-Key"); got != "" {
		t.Errorf("another address got the key %q", got)
	}
}

func TestAPastedAddressIsAskedForItsKeyAndCanBeForgotten(t *testing.T) {
	t.Parallel()
	gate, home := behindKey(t, providertest.New(t, namingItself()), "gate-key-0123"), storytest.New(t)
	gate.Start()
	host := strings.TrimPrefix(gate.URL, "http://")
	screen := home.Screen().See("No model is set").Say("/model " + gate.URL).See("It is tested").Press("enter")
	screen.See(host + " wants a key").Paste(`export MY_KEY="gate-key-0123"`).Press("enter")
	screen.See(host + "/test-model").Press("enter").See("The model is now").Quit()
	home.Run("ask", "hi").Succeeds().Prints("Answer of test-model")

	screen = home.Screen().See("Type a message").Say("/model").See("remove " + host).Say("forget").Gone("remove " + host)
	screen.Press("enter").See("Forget " + host + "?").Press("y").See("Forgot " + host).Quit()
	if left := home.Read(filepath.Join(home.DataDir, "models.json")); strings.Contains(left, "gate-key") || strings.Contains(left, host) {
		t.Fatal(left)
	}
}

func TestSwitchingModelAndEffortInMidChat(t *testing.T) {
	t.Parallel()
	first := providertest.New(t, providertest.Reasoning("Hm.").Calls(providertest.Call{ID: "a.b:0", Name: "readfile", Arguments: `{"filename":"n"}`}), namingItself())
	second, home := providertest.New(t, namingItself()), storytest.New(t)
	second.SetModels(provider.ModelInfo{ID: "small"}, provider.ModelInfo{ID: "large", Window: 200000})
	home.Configure(fmt.Sprintf("[providers.work]\nbase_url = %q\napi = 'messages'\n[providers.down]\nbase_url = %q", second.URL, deadAddress(t)))

	screen := home.Screen(first.Flags()...).See("Servers").Say("one").See("Answer of test-model")
	screen.Say("/model").See("work/large", "200k", "down: cannot reach").Press("ctrl+t").See("effort high")
	screen.Say("larg").See("The model is now work/large").Say("two").See("Answer of large")
	screen.Say("/model small").See("now work/small").Say("/effort none").See("now none").Say("three").See("Answer of small")
	screen.Say("/model local/nonesuch").See("Cannot use local/nonesuch").Say("/effort hihg").See(`"high"`).Quit()

	got := second.Requests()
	if len(got[0].Results()) != 1 || got[0].Header.Get("X-Api-Key") != "" || !strings.Contains(string(got[0].Body), `"effort":"high"`) ||
		!strings.Contains(string(got[1].Body), `"thinking":{"type":"disabled"}`) {
		t.Errorf("the second endpoint got %v\n%s\n%s", got[0].Header, got[0].Body, got[1].Body)
	}
}

func TestARetryCountsDownAndStopsOnEscape(t *testing.T) {
	t.Parallel()
	busy := providertest.Raw(http.StatusTooManyRequests, `{"error":"slow down"}`).Header("Retry-After", "59")
	model := providertest.New(t, busy, providertest.Text("At last"))
	screen := storytest.New(t).Screen(model.Flags()...).See("Servers").Say("one").See("slow down").Match(`trying again in [1-5]\d`)
	_, rest, _ := strings.Cut(screen.Text(), "trying again in ")
	screen.Gone("trying again in " + rest[:2]).Press("esc").See("stopped")
	if n := len(model.Requests()); n != 1 {
		t.Errorf("%d requests", n)
	}
	screen.Say("two").See("At last").Quit()
}

func TestAskTellsOfRetriesAndRemembersARefusal(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, providertest.Fail(503, "warming up"), providertest.Fail(400, "Unknown parameter: 'reasoning'."), providertest.Text("ok"))
	home := storytest.New(t)
	home.Run(askWith(model, "hi")...).PrintsExactly("ok\n").Says("warming up", "refused reasoning effort medium")
	home.Run(askWith(model, "--debug-llm", "hi")...).Says("[llm] > POST "+model.URL, "[llm] < HTTP 200", "[llm] < data: [DONE]").Omits(`"reasoning"`, providertest.Key)
	home.Run(askWith(providertest.New(t, providertest.Fail(503, "down"), providertest.Text("ok")), "--max-retries", "0", "hi")...).Exits(1).Says("503")
}

func TestAProviderOfTheUsersOwnWithHeadersAndACA(t *testing.T) {
	t.Parallel()
	model, home := providertest.New(t), storytest.New(t)
	gate := behindKey(t, model, "work-key-0123")
	gate.StartTLS()
	home.Env["WORK_KEY"], home.Env["TEAM"] = "work-key-0123", "team-of-eight"
	table := fmt.Sprintf("[providers.work]\nbase_url = '%s/v1'\napi_key_env = 'WORK_KEY'\nheaders = { X-Team = 'id ${TEAM}' }\n", gate.URL)
	home.Configure(table)
	home.Run("ask", "--model", "work/a/b", "hi").Exits(1).Says("certificate", "ca_bundle")

	home.Write(filepath.Join(home.ConfigDir, "ca.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gate.Certificate().Raw})))
	home.Configure(table + "ca_bundle = 'ca.pem'")
	home.Run("ask", "--model", "work/a/b", "--debug-llm", "hi").Succeeds().Omits("work-key-0123", "team-of-eight")
	if got := model.Requests()[0]; got.Model != "a/b" || got.Header.Get("X-Team") != "id team-of-eight" {
		t.Errorf("got %s with %v", got.Model, got.Header)
	}
}
