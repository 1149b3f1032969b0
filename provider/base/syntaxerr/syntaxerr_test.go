package syntaxerr

import (
	"fmt"
	"testing"
)

type faultOn int

func (f faultOn) Error() string                { return fmt.Sprintf("line %d: a fault", int(f)) }
func (f faultOn) Position() (line, column int) { return int(f), 1 }

func FuzzEveryErrorGetsACause(f *testing.F) {
	f.Add("```\n- a:\u00a0“b”\xe9", 2)
	f.Fuzz(func(t *testing.T, text string, line int) {
		parser := faultOn(line)
		_, toml := TOML(text, parser)
		if _, yaml := YAML(text, parser); toml == "" || yaml == "" {
			t.Errorf("no cause: %q, %q", toml, yaml)
		}
	})
}
