package remote_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/pipetest"
	"github.com/triptych/triptych/provider/remote"
	"github.com/triptych/triptych/session"
)

const key = "key-of-the-agent"

// A host stands in for either framework's server, and keeps the runs that it is asked for.
type host struct {
	provider.Provider
	mu        sync.Mutex
	runs      []string // each as its thread or session, and the texts sent
	cancelled bool
}

// eachFramework gives test a way to start a host. A nil answer is a good one.
func eachFramework(t *testing.T, test func(t *testing.T, name string, start func(remote.Config, http.HandlerFunc) *host)) {
	t.Parallel()
	for _, name := range remote.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name, func(config remote.Config, answer http.HandlerFunc) *host { return startHost(t, name, config, answer) })
		})
	}
}

func startHost(t *testing.T, name string, config remote.Config, answer http.HandlerFunc) *host {
	good, err := os.ReadFile("../" + name + "/testdata/no-model." + map[string]string{"langflow": "stream", "langgraph": "sse"}[name])
	if err != nil {
		t.Fatal(err)
	}
	h := new(host)
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent := gjson.ParseBytes(body)
		if r.URL.Path == "/threads" {
			fmt.Fprintf(w, `{"thread_id":%s}`, sent.Get("thread_id").Raw)
			return
		}
		cancels := strings.HasSuffix(r.URL.Path, "/cancel")
		h.mu.Lock()
		if h.cancelled = h.cancelled || cancels; !cancels {
			h.runs = append(h.runs, r.URL.Path+sent.Get("session_id").Str+" "+sent.Get("input_value").Str+sent.Get("input.messages.#.content").Raw)
		}
		h.mu.Unlock()
		if answer == nil || cancels {
			_, _ = w.Write(good)
		} else {
			answer(w, r)
		}
	})
	if config.APIKey = key; config.IdleTimeout > 0 { // The test waits it out on a fake clock.
		config.URL, config.HTTPClient = pipetest.URL, pipetest.Client(t, handler)
	} else {
		web := httptest.NewServer(handler)
		t.Cleanup(web.Close)
		config.URL = web.URL
	}
	framework, _ := remote.Find(name)
	agent, err := framework.Connect(config)
	if err != nil {
		t.Fatal(err)
	}
	h.Provider = agent
	return h
}

func (h *host) seen() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.runs)
}

var hello = provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Content: "hi"}}}

func TestOnlyARunThatWasTurnedAwayIsSentAgain(t *testing.T) {
	eachFramework(t, func(t *testing.T, _ string, start func(remote.Config, http.HandlerFunc) *host) {
		for _, c := range []struct {
			status, retries, runs int
			body                  string
		}{
			{429, 0, 5, ""}, {503, 1, 2, ""}, {429, -1, 1, ""},
			{500, 0, 1, ""}, {502, 0, 1, ""}, {504, 0, 1, ""}, {503, 0, 1, "disconnect/reset before headers"},
		} {
			h := start(remote.Config{MaxRetries: c.retries}, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After-Ms", "1")
				http.Error(w, c.body, c.status)
			})
			if _, err := h.Chat(t.Context(), hello, nil); err == nil || len(h.seen()) != c.runs {
				t.Errorf("%+v made %d runs, and ended with %v", c, len(h.seen()), err)
			}
		}
	})
}

type silence struct{}

func (silence) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestAFlowMayBeSilentLongerThanAGraph(t *testing.T) {
	for name, want := range map[string]time.Duration{"langflow": 30 * time.Minute, "langgraph": 5 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			framework, _ := remote.Find(name)
			agent, err := framework.Connect(remote.Config{URL: "http://agent.invalid", HTTPClient: &http.Client{Transport: silence{}}})
			if err != nil {
				t.Fatal(err)
			}
			start := time.Now()
			if _, err := agent.Chat(t.Context(), hello, nil); !errors.Is(err, provider.ErrCut) || time.Since(start) != want {
				t.Errorf("%s ended after %s with %v", name, time.Since(start), err)
			}
		})
	}
}

func TestASilentRunIsStoppedAndNotRepeated(t *testing.T) {
	eachFramework(t, func(t *testing.T, name string, _ func(remote.Config, http.HandlerFunc) *host) {
		for _, begins := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				h := startHost(t, name, remote.Config{IdleTimeout: time.Minute}, func(w http.ResponseWriter, r *http.Request) {
					if begins {
						fmt.Fprint(w, "event: metadata\ndata: {\"run_id\":\"R\"}\n\n")
						_ = http.NewResponseController(w).Flush()
					}
					<-r.Context().Done()
				})
				_, err := h.Chat(t.Context(), hello, nil)
				if !errors.Is(err, provider.ErrCut) || !strings.Contains(err.Error(), "--idle-timeout") || len(h.seen()) != 1 {
					t.Errorf("%d runs ended with %v", len(h.seen()), err)
				}
				if h.cancelled != (begins && name == "langgraph") {
					t.Errorf("begun: %t, cancelled: %t", begins, h.cancelled)
				}
			})
		}
	})
}

func TestAKeyThatArrivesInHalvesIsHidden(t *testing.T) {
	eachFramework(t, func(t *testing.T, _ string, start func(remote.Config, http.HandlerFunc) *host) {
		half := make(chan struct{})
		h := start(remote.Config{}, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, ": first\n: "+key[:8])
			_ = http.NewResponseController(w).Flush()
			<-half
			fmt.Fprint(w, key[8:])
		})
		var shown string
		_, _ = h.Chat(t.Context(), hello, func(event provider.Event) {
			if received, ok := event.(provider.Received); ok {
				if shown += string(received.Data); strings.Contains(string(received.Data), "first") {
					close(half)
				}
			}
		})
		if !strings.HasSuffix(shown, ": first\n: [redacted]") {
			t.Errorf("shown %q", shown)
		}
	})
}

func TestAnEditOrARetryIsTakenBackOrOwnedUpTo(t *testing.T) {
	eachFramework(t, func(t *testing.T, name string, start func(remote.Config, http.HandlerFunc) *host) {
		h := start(remote.Config{}, nil)
		chat, err := (&session.Agent{Model: h}).Open(session.ConversationOptions{})
		if err != nil {
			t.Fatal(err)
		}
		must := func(_ session.Result, err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		say := func(text string) { must(chat.Send(t.Context(), session.Prompt{Text: text}, nil)) }
		say("one")
		say("two")
		first, second := chat.Path()[0].ID, chat.Path()[2].ID
		must(chat.Edit(t.Context(), second, session.Prompt{Text: "TWO"}, nil))
		say("three")
		must(chat.Retry(t.Context(), first, nil))
		say("four")
		must(session.Result{}, chat.Switch(second))
		say("five")

		var got, places []string
		for _, run := range h.seen() {
			place, text, _ := strings.Cut(run, " ")
			if !slices.Contains(places, place) {
				places = append(places, place)
			}
			got = append(got, fmt.Sprint(slices.Index(places, place), " ", text))
		}
		for _, e := range chat.Entries() {
			if e.Kind == session.KindNote {
				got = append(got, e.Message.Content[:25])
			}
		}
		want := map[string][]string{
			"langflow":  {"0 one", "0 two", "0 TWO", "0 three", "1 one", "1 four", "0 five", "Langflow cannot take mess"},
			"langgraph": {`0 ["one"]`, `0 ["two"]`, `1 ["one","Hello","TWO"]`, `1 ["three"]`, `2 ["one"]`, `2 ["four"]`, `0 ["five"]`, "this branch gets a thread"},
		}[name]
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestRetryingARunThatNeverBeganKeepsItsPlace(t *testing.T) {
	eachFramework(t, func(t *testing.T, _ string, start func(remote.Config, http.HandlerFunc) *host) {
		h := start(remote.Config{}, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
		chat, _ := (&session.Agent{Model: h}).Open(session.ConversationOptions{})
		_, _ = chat.Chat(t.Context(), "one")
		_, _ = chat.Retry(t.Context(), chat.Path()[0].ID, nil)
		if runs := h.seen(); len(runs) != 2 || runs[0] != runs[1] {
			t.Errorf("the runs are %q", runs)
		}
	})
}
