package provider

import (
	"testing"
	"time"
)

func TestOnlyALongFastStreamRests(t *testing.T) {
	for name, c := range map[string]struct {
		age, read time.Duration
		want      bool
	}{
		"fast":                {time.Second, 2 * time.Millisecond, true},
		"just begun":          {50 * time.Millisecond, 2 * time.Millisecond, false},
		"slow":                {time.Second, 40 * time.Millisecond, false},
		"more is in a buffer": {time.Second, 5 * time.Microsecond, false},
	} {
		if got := worthResting(c.age, c.read); got != c.want {
			t.Errorf("%s: rests is %v", name, got)
		}
	}
}
