package readpace

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyALongFastStreamRests(t *testing.T) {
	for name, c := range map[string]struct {
		size      int
		age, read time.Duration
		want      bool
	}{
		"fast":                {90_000, time.Second, 2 * time.Millisecond, true},
		"just begun":          {4000, 50 * time.Millisecond, 2 * time.Millisecond, false},
		"a flood":             {5_000_000, time.Second, 2 * time.Millisecond, false},
		"slow":                {90_000, time.Second, 40 * time.Millisecond, false},
		"more is in a buffer": {90_000, time.Second, 5 * time.Microsecond, false},
	} {
		if got := shouldRest(c.size, c.age, c.read); got != c.want {
			t.Errorf("%s: rests is %v", name, got)
		}
	}
}

func TestOnlyAContextThatAllowsItRests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rest := func(ctx context.Context) {
			ctx, pacer := New(ctx)
			pacer.Rest(ctx, 90_000, time.Second, 2*time.Millisecond)
		}
		began := time.Now()
		if rest(t.Context()); time.Since(began) != 0 {
			t.Errorf("unasked, it rested for %s", time.Since(began))
		}
		if rest(Allow(t.Context())); time.Since(began) != paceRest {
			t.Errorf("asked, it rested for %s", time.Since(began))
		}
	})
}

func TestOnlyASocketOfItsOwnIsHushedAndASmallReplyStillArrives(t *testing.T) {
	for name, start := range map[string]func(*httptest.Server){
		"plain": (*httptest.Server).Start, "TLS": (*httptest.Server).StartTLS,
		"HTTP/2": func(s *httptest.Server) { s.EnableHTTP2 = true; s.StartTLS() },
	} {
		t.Run(name, func(t *testing.T) {
			rested := make(chan struct{})
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				_ = http.NewResponseController(w).Flush()
				<-rested
				_, _ = io.WriteString(w, "a")
			}))
			start(server)
			defer server.Close()
			limited, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			ctx, pacer := New(Allow(limited))
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil)
			response, err := server.Client().Do(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			pacer.Rest(ctx, 90_000, time.Second, 2*time.Millisecond)
			close(rested)
			if body, err := io.ReadAll(response.Body); string(body) != "a" || (pacer.socket == nil) != server.EnableHTTP2 {
				t.Errorf("the body is %q, %v, and the socket %v", body, err, pacer.socket)
			}
		})
	}
}
