package cli

import "github.com/triptych/triptych/ui/internal/shell"

type modelScreen struct {
	commands []shell.Command
	pick     func()
	welcome  func(func(string))
}

func (a *app) modelScreen(*shell.Shell) modelScreen {
	return modelScreen{nil, func() {}, func(func(string)) {}}
}
