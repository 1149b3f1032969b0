package syntaxerr

import (
	"fmt"
	"testing"
)

func FuzzEveryErrorGetsACause(f *testing.F) {
	f.Add("```\n- a:\u00a0“b”\xe9", 2)
	f.Fuzz(func(t *testing.T, text string, line int) {
		parser := fmt.Errorf("line %d: a fault", line)
		_, toml := TOML(text, line, parser)
		if _, yaml := YAML(text, parser); toml == "" || yaml == "" {
			t.Errorf("no cause: %q, %q", toml, yaml)
		}
	})
}
