//go:build linux

package stories

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// sides tries one size that must work and one that must not.
func sides(fits, exceeds int, try func(t *testing.T, home *storytest.Home, size int, fits bool)) []trial {
	return []trial{
		under(func(t *testing.T, home *storytest.Home) { try(t, home, fits, true) }),
		over(func(t *testing.T, home *storytest.Home) { try(t, home, exceeds, false) }),
	}
}

func guidanceLimits() []limit {
	greet := func(t *testing.T, home *storytest.Home) *storytest.Result {
		return home.Run(askWith(providertest.New(t), "hi")...)
	}
	loads := func(figure string, write func(home *storytest.Home, size int)) func(*testing.T, *storytest.Home, int, bool) {
		return func(t *testing.T, home *storytest.Home, size int, fits bool) {
			write(home, size)
			if result := home.Run("mcp", "call", "skill", `{"name":"z"}`, "--skills=s"); fits {
				result.Succeeds().Prints("Body")
			} else {
				result.Says(figure).Omits("Body")
			}
		}
	}
	const skill = "---\ndescription: d\n---\nBody"
	return []limit{
		fileLimit("`AGENTS.md`", "1 MiB", mib, "config/AGENTS.md", "Be brief.", greet),
		fileLimit("A file of hooks", "1 MiB", mib, "config/hooks.json", `{"hooks":{}}`, greet),
		limitOf("A hook's output", "1 MiB", sides(mib, 1<<40, func(t *testing.T, home *storytest.Home, size int, fits bool) {
			writeHook(home, "UserPromptSubmit", "", fmt.Sprint("yes | head -c ", size), 0)
			if result := greet(t, home).Succeeds(); strings.Contains(result.Stderr, "limit of 1 MiB") == fits {
				t.Errorf("it said %q", result.Stderr)
			}
		})...),
		limitOf("A skill's file", "1 MiB", sides(mib, mib+1, loads("1 MiB", func(home *storytest.Home, size int) {
			home.Write("s/z/SKILL.md", padded(skill, size, " "))
		}))...),
		limitOf("A skill's header", "64 KiB", sides(64*kib, 65*kib, loads("64 KiB", func(home *storytest.Home, size int) {
			home.Write("s/z/SKILL.md", padded("---\ndescription: …\n---\nBody", size, "d"))
		}))...),
		limitOf("Folders searched for skills", "10,000", sides(9_998, 10_001, loads("10,000", func(home *storytest.Home, size int) {
			home.Write("s/z/SKILL.md", skill)
			for n := range size {
				_ = os.Mkdir(home.Path(fmt.Sprint("s/a", n)), 0o700) // With too few, the trial over the limit fails.
			}
		}))...),
	}
}
