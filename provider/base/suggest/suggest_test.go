package suggest

import "testing"

func TestNearest(t *testing.T) {
	known := []string{"model", "max-tokens", "max_iterations", "ls"}
	for name, want := range map[string]string{
		"modle": "model", "MAX_TOKENS": "max-tokens", "iterations": "max_iterations", "zebra": "", "xy": "", "": "",
	} {
		if got := Nearest(name, known); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}
