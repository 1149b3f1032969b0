package mcpconn_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
)

const modern = "2026-07-28"

// twist sees each request before a scripted server does, and reports whether it has answered.
type twist func(w http.ResponseWriter, r *http.Request, message gjson.Result) bool

func (tw twist) before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); !tw(w, r, gjson.ParseBytes(body)) {
			next.ServeHTTP(w, r)
		}
	})
}

func twisted(t *testing.T, s script, tw twist) mcpconn.Server {
	web := httptest.NewServer(tw.before(newRemote(t, s)))
	t.Cleanup(web.Close)
	return mcpconn.Server{Name: "test", URL: web.URL + "/mcp"}
}

func answerWith(w http.ResponseWriter, message gjson.Result, member string) bool {
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, message.Get("id").Raw, member)
	return true
}

func TestWhetherAFailedCallRan(t *testing.T) {
	t.Parallel()
	entry := twisted(t, script{}, func(w http.ResponseWriter, _ *http.Request, m gjson.Result) bool {
		status := int(m.Get("params.arguments.status").Int())
		if status != 0 {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(status)
		}
		return status != 0
	})
	hub := mcptest.Hub(t, mcpconn.Options{}, entry)
	verdict := func(_ *mcpconn.Result, err error) string {
		if unavailable, ok := errors.AsType[*mcpconn.UnavailableError](err); ok {
			return fmt.Sprint("not run, wait ", unavailable.RetryAfter)
		}
		return fmt.Sprint(errors.Is(err, mcpconn.ErrMayHaveRun), strings.Contains(err.Error(), "may have run"))
	}
	for status, want := range map[int]string{429: "not run, wait 7s", 503: "not run, wait 7s", 500: "true true", 504: "true true", 403: "false false", 422: "false false"} {
		if got := verdict(call(t, hub, "echo", fmt.Sprintf(`{"status":%d}`, status))); got != want {
			t.Errorf("HTTP %d: %s, want %s", status, got, want)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		if got := verdict(call(t, hubInMemory(t, mcpconn.Options{}, script{}.handler(), "/mcp"), "hang", "")); got != "true true" {
			t.Errorf("a time-out: %s", got)
		}
	})
	far := newRemote(t, script{})
	far.Config.SetKeepAlivesEnabled(false) // A call on a connection that has only just been closed may have run.
	hub = mcptest.Hub(t, mcpconn.Options{}, far.entry(mcpconn.TransportHTTP))
	far.Close()
	if got := verdict(call(t, hub, "echo", "")); got != "not run, wait 0s" {
		t.Errorf("a server that is down: %s", got)
	}
}

func TestCallsBeyondTheBoundWaitAndAreNeverSentOnceStopped(t *testing.T) {
	t.Parallel()
	hub := mcptest.Hub(t, mcpconn.Options{MaxCalls: 3}, script{}.over(t, mcpconn.TransportStdio))
	ctx, stop := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	begun := make(chan struct{}, 3)
	for range 3 {
		calls.Go(func() {
			_, _ = hub.Call(ctx, mcpconn.Call{Server: "test", Tool: "hang", OnProgress: func(mcpconn.Progress) { begun <- struct{}{} }})
		})
		<-begun
	}
	short, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	_, err := hub.Call(short, mcpconn.Call{Server: "test", Tool: "echo", OnFrame: func(f mcpconn.Frame) { t.Errorf("it sent %s", f.Data) }})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the fourth call ended with %v", err)
	}
	stop()
	calls.Wait()
	mustCall(t, hub, "echo", "")
}

func TestAnErrorWithNoIDFailsTheCallsThatItMustBelongTo(t *testing.T) {
	overEach(t, func(t *testing.T, transport mcpconn.Transport) {
		const stuck = `{"line":"{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":-32603,\"message\":\"valve is stuck\"}}"}`
		for _, revision := range []string{"2025-11-25", modern} {
			hub := mcptest.Hub(t, mcpconn.Options{}, script{Revision: revision}.over(t, transport))
			_, err := call(t, hub, "say", stuck)
			wantError(t, err, "valve is stuck")

			// While another call is open it could be either's, until that one is answered.
			var calls sync.WaitGroup
			calls.Go(func() { wantText(t, mustCall(t, hub, "progress", `{"times":10,"pause":20}`), "done") })
			awaitFrame(t, hub, mcpconn.FrameReceived, "notifications/progress")
			for range 2 {
				calls.Go(func() {
					_, err := call(t, hub, "say", stuck)
					wantText(t, fmt.Sprint(err), "valve is stuck")
				})
			}
			calls.Wait()
		}
	})
}

func TestAnErrorWithNoIDForANotificationFailsNoRequest(t *testing.T) {
	t.Parallel()
	hub := mcptest.Hub(t, mcpconn.Options{}, script{Complains: true}.over(t, mcpconn.TransportStdio))
	awaitFrame(t, hub, mcpconn.FrameReceived, "no such notification")
	if s := hub.Servers()[0]; s.State != mcpconn.StateReady || s.Warnings != nil {
		t.Errorf("it is %s: %v, %q", s.State, s.Err, s.Warnings)
	}
}

func TestAnEmptyCursorEndsAListOnlyOnOlderRevisions(t *testing.T) {
	t.Parallel()
	for revision, want := range map[string]int{"2025-11-25": 1, modern: 2} {
		hub := mcptest.Hub(t, mcpconn.Options{}, twisted(t, script{Revision: revision}, func(w http.ResponseWriter, _ *http.Request, m gjson.Result) bool {
			return m.Get("method").Str == "tools/list" && answerWith(w, m, fmt.Sprintf(`"result":{"tools":[{"name":"%t"}],"nextCursor":""}`, m.Get("params.cursor").Exists()))
		}))
		if s := hub.Servers()[0]; len(s.Tools) != want || s.Warnings != nil {
			t.Errorf("%s: %d tools, %q", revision, len(s.Tools), s.Warnings)
		}
	}
}

func TestAnUnknownResultTypeIsAnError(t *testing.T) {
	t.Parallel()
	hub := mcptest.Hub(t, mcpconn.Options{}, script{Revision: modern}.over(t, mcpconn.TransportHTTP))
	_, err := call(t, hub, "result", `{"resultType":"deferred"}`)
	wantError(t, err, `resultType "deferred"`)
	_, err = call(t, hub, "result", `{"resultType":"task"}`)
	wantError(t, err, "no taskId")
}

func TestAListIsFetchedAgainOnceItsTTLHasPassed(t *testing.T) {
	t.Parallel()
	for ttl, want := range map[int]string{1: "v2", 600_000: "v1"} {
		var lists atomic.Int64
		hub := mcptest.Hub(t, mcpconn.Options{}, twisted(t, script{Revision: modern}, func(w http.ResponseWriter, _ *http.Request, m gjson.Result) bool {
			return m.Get("method").Str == "tools/list" && answerWith(w, m, fmt.Sprintf(`"result":{"ttlMs":%d,"tools":[{"name":"v%d"}]}`, ttl, lists.Add(1)))
		}))
		time.Sleep(20 * time.Millisecond)
		if hub.Refresh(t.Context()); hub.Tools()[0].Name != want {
			t.Errorf("with a ttlMs of %d the tool is %s", ttl, hub.Tools()[0].Name)
		}
	}
}

func TestAHeaderMismatchListsTheToolsAgain(t *testing.T) {
	t.Parallel()
	var changed atomic.Bool
	hub := mcptest.Hub(t, mcpconn.Options{}, twisted(t, script{Revision: modern}, func(w http.ResponseWriter, r *http.Request, m gjson.Result) bool {
		switch method := m.Get("method").Str; {
		case method == "tools/list" && changed.Load():
			return answerWith(w, m, `"result":{"tools":[{"name":"echo","inputSchema":{"type":"object","properties":{"site":{"type":"string","x-mcp-header":"Site"}}}}]}`)
		case method == "tools/call" && r.Header.Get("Mcp-Param-Site") != "north":
			w.WriteHeader(http.StatusBadRequest)
			return answerWith(w, m, `"error":{"code":-32020,"message":"header mismatch"}`)
		}
		return false
	}))
	changed.Store(true)
	mustCall(t, hub, "echo", `{"site":"north"}`)
	_, err := call(t, hub, "echo", `{"site":"south"}`)
	wantError(t, err, "header mismatch")
}

func TestStructuredContentReachesAModelOnce(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		texts      []string
		structured string
		added      bool
	}{
		{[]string{"Found 2 pumps."}, `{"pumps":["north","south"]}`, true},
		{[]string{`{"count":2}`}, `{"count":2,"pumps":[]}`, true},
		{[]string{"north"}, `{"result":["north","south"]}`, true},
		{[]string{"Done."}, `[1]`, true},
		{[]string{"{\n \"b\": 1.0,\n \"a\": \"\\u00e9\"\n}"}, `{"a":"é","b":1}`, false},
		{[]string{"Found it.", "```json\n{\"a\": 1}\n```"}, `{"a":1}`, false},
		{[]string{"a file's text"}, `{"content":"a file's text"}`, false},
		{[]string{"north", `{"id": 2}`}, `{"result":["north",{"id":2}]}`, false},
		{[]string{"True"}, `{"result":true}`, false},
		{[]string{"Done."}, `{}`, false},
	} {
		result := mcpconn.Result{Structured: []byte(c.structured)}
		for _, text := range c.texts {
			result.Content = append(result.Content, mcpconn.Content{Type: "text", Text: text})
		}
		want := strings.Join(c.texts, "\n")
		if c.added {
			want += "\n" + c.structured
		}
		if got := result.ModelText(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCookiesAreKeptAndThoseOfTheEntryWin(t *testing.T) {
	t.Parallel()
	var seen atomic.Value
	entry := twisted(t, script{}, func(w http.ResponseWriter, r *http.Request, m gjson.Result) bool {
		if m.Get("method").Str == "tools/call" {
			seen.Store(r.Header.Get("Cookie"))
		}
		w.Header()["Set-Cookie"] = []string{"NODE=node-two", "user=theirs"}
		return false
	})
	entry.Headers = map[string]string{"cookie": "user=mine"}
	hub := mcptest.Hub(t, mcpconn.Options{}, entry)
	if mustCall(t, hub, "echo", ""); seen.Load() != "user=mine; NODE=node-two" {
		t.Errorf("it sent %q", seen.Load())
	}
	if slices.ContainsFunc(hub.Frames(0), func(f mcpconn.Frame) bool { return strings.Contains(f.Data, "node-two") }) {
		t.Error("a cookie is in the frames")
	}
}

func TestARedirectFromTLSNeverLeadsToPlainHTTP(t *testing.T) {
	t.Parallel()
	web := httptest.NewTLSServer(twist(func(w http.ResponseWriter, r *http.Request, _ gjson.Result) bool {
		to := map[string]string{"/kept": "/mcp", "/dropped": "/mcp", "/loop": "/loop"}[r.URL.Path]
		if to != "" {
			http.Redirect(w, r, "http://"+r.Host+to, map[bool]int{true: http.StatusMovedPermanently, false: http.StatusTemporaryRedirect}[r.URL.Path == "/dropped"])
		}
		return to != ""
	}).before(newRemote(t, script{})))
	t.Cleanup(web.Close)
	options := mcpconn.Options{HTTPClient: web.Client()}
	mustCall(t, mcptest.Hub(t, options, mcpconn.Server{Name: "test", URL: web.URL + "/kept"}), "echo", "")
	for path, want := range map[string]string{"/dropped": "use " + web.URL + "/mcp", "/loop": "plain http"} {
		_, err := mcpconn.Connect(t.Context(), mcpconn.Server{URL: web.URL + path}, options)
		wantError(t, err, want)
	}
}

func TestAPinnedRevisionIsSpokenOrRefused(t *testing.T) {
	t.Parallel()
	for _, revision := range revisions {
		entry := mcptest.New(t).Server()
		entry.Protocol = revision
		if s := mcptest.Hub(t, mcpconn.Options{}, entry).Servers()[0]; s.Protocol != revision || s.Err != nil {
			t.Errorf("pinned to %s it speaks %q: %v", revision, s.Protocol, s.Err)
		}
	}
	for _, c := range [][3]string{
		{"2025-06-18", "2025-11-25", "2025-11-25 is pinned, but it answered with 2025-06-18"},
		{"2025-06-18", modern, "does not take the pinned revision 2026-07-28"},
		{modern, "2025-06-18", "does not take the pinned revision 2025-06-18"},
		{modern, "2025", "not a protocol revision"},
	} {
		entry := script{Revision: c[0]}.over(t, mcpconn.TransportStdio)
		entry.Protocol = c[1]
		_, err := mcpconn.Connect(t.Context(), entry, mcpconn.Options{})
		wantError(t, err, c[2])
	}
}

func TestRemovingAServerIsNotTakenForAStop(t *testing.T) {
	overEach(t, func(t *testing.T, transport mcpconn.Transport) {
		hub := mcptest.Hub(t, mcpconn.Options{}, script{}.over(t, transport))
		_, err := hub.Call(t.Context(), mcpconn.Call{Server: "test", Tool: "hang", OnProgress: func(mcpconn.Progress) { go hub.Remove("test") }})
		if errors.Is(err, context.Canceled) || !errors.Is(err, mcpconn.ErrMayHaveRun) {
			t.Errorf("the call ended with %v", err)
		}
	})
}

func TestARefusalToResumeAnAnswerDoesNotMeanThatTheCallNeverRan(t *testing.T) {
	t.Parallel()
	hub := mcptest.Hub(t, mcpconn.Options{}, twisted(t, script{}, func(w http.ResponseWriter, r *http.Request, m gjson.Result) bool {
		switch {
		case r.Header.Get("Last-Event-ID") != "":
			w.WriteHeader(http.StatusServiceUnavailable)
		case m.Get("method").Str == "tools/call":
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "id: 1\nretry: 1\ndata:\n\n")
		default:
			return false
		}
		return true
	}))
	if _, err := call(t, hub, "echo", ""); !errors.Is(err, mcpconn.ErrMayHaveRun) {
		t.Errorf("the call ended with %v", err)
	}
}

func TestAFailedListIsNamedUntilItWorks(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	broken.Store(true)
	far := twist(func(w http.ResponseWriter, _ *http.Request, m gjson.Result) bool {
		if m.Get("method").Str != "resources/list" {
			return false
		}
		if broken.Load() {
			return answerWith(w, m, `"error":{"code":-32603,"message":"no disk"}`)
		}
		return answerWith(w, m, `"result":{"resources":[]}`)
	}).before(script{Revision: modern}.handler())
	synctest.Test(t, func(t *testing.T) {
		hub := hubInMemory(t, mcpconn.Options{}, far, "/mcp")
		if s := hub.Servers()[0]; len(s.Failed) != 1 || !slices.Equal(s.Warnings, []string{s.Failed["resources/list"]}) {
			t.Errorf("failed: %q, warnings: %q", s.Failed, s.Warnings)
		}
		broken.Store(false)
		time.Sleep(time.Minute)
		hub.Refresh(t.Context())
		synctest.Wait()
		if s := hub.Servers()[0]; len(s.Failed)+len(s.Warnings) > 0 {
			t.Errorf("once it works, failed: %q, warnings: %q", s.Failed, s.Warnings)
		}
	})
}
