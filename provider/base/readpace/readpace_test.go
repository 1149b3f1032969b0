package readpace

import (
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
		began := time.Now()
		if Rest(t.Context(), 90_000, time.Second, 2*time.Millisecond); time.Since(began) != 0 {
			t.Errorf("unasked, it rested for %s", time.Since(began))
		}
		if Rest(Allow(t.Context()), 90_000, time.Second, 2*time.Millisecond); time.Since(began) != paceRest {
			t.Errorf("asked, it rested for %s", time.Since(began))
		}
	})
}
