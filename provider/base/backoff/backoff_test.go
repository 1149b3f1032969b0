package backoff

import (
	"net/http"
	"testing"
	"time"
)

func TestTheDelayDoublesOrHeedsTheServer(t *testing.T) {
	for retry, least := range map[int]time.Duration{1: first, 2: 2 * first, 4: 8 * first, 99: longest} {
		if wait := Delay(retry, 0); wait < least || wait > least*5/4 {
			t.Errorf("retry %d waits %s", retry, wait)
		}
	}
	if wait := Delay(5, 7*time.Second); wait != 7*time.Second {
		t.Errorf("waits %s when asked for 7s", wait)
	}
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-3": 0, "NaN": 0, "2": 2 * time.Second, "0.5": 500 * time.Millisecond,
		"1e99": 365 * 24 * time.Hour, "Mon, 02 Jan 2006 15:04:05 GMT": 0,
	} {
		if got := RetryAfter(http.Header{"Retry-After": {value}}); got != want {
			t.Errorf("%q gives %s, want %s", value, got, want)
		}
	}
	if got := RetryAfter(http.Header{"Retry-After": {"2"}, "Retry-After-Ms": {"20"}}); got != 20*time.Millisecond {
		t.Errorf("with milliseconds too, it gives %s", got)
	}
}
