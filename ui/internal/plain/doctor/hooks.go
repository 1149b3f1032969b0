package doctor

import (
	"os"
	"os/exec"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// checkHooks runs none of them.
func (d *doctor) checkHooks() {
	file, err := d.Hooks()
	if err != nil {
		d.fail("%v", err)
	}
	if file == nil {
		return
	}
	d.ok("%s has %s", file.Path, look.Plural(len(file.Hooks), "hook"))
	for _, skipped := range file.Skipped {
		d.note("%s: skipped %s", file.Path, skipped)
	}
	for _, hook := range file.Hooks {
		words, _ := shellquote.Split(hook.Command) // What cannot be split is left to the shell.
		// A bare name may be the shell's own, so only a path is looked for.
		if len(words) == 0 || !strings.Contains(words[0], "/") || strings.ContainsAny(words[0], "=(`;|&<>") || strings.Contains(words[0], ":-") {
			continue
		}
		program := userpath.ExpandHome(os.Expand(words[0], func(name string) string {
			for _, variable := range file.Variables(d.Settings.Dirs.Work) {
				if value, found := strings.CutPrefix(variable, name+"="); found {
					return value
				}
			}
			return os.Getenv(name)
		}))
		if _, err := exec.LookPath(program); err != nil {
			d.fail("a %s hook cannot run: %v", hook.Event, err)
		}
	}
}
