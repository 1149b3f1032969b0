package models

import (
	"fmt"
	"strings"

	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// Welcome is the first run: it tells show what there is to choose from, again
// as more is found. It asks only servers on this machine, and opens no dialog,
// so that typing goes on.
func (m *Screen) Welcome(show func(markdown string)) {
	m.greet = show
	m.show()
	m.refresh(false)
}

func (m *Screen) welcome() string {
	var found strings.Builder
	for _, l := range m.listings {
		var fact string
		switch {
		case l.absent():
			continue
		case l.Guess && l.err != nil:
			fact = "is running, and wants a key"
		case l.Guess:
			fact = "is running, with " + look.Plural(len(l.models), "model")
		case l.KeyVar != "":
			fact = "has a key in `" + l.KeyVar + "`"
		default:
			fact = "is set up"
		}
		fmt.Fprintf(&found, "- **%s** %s\n", l.Title, fact)
	}
	for _, name := range m.downloaded {
		fmt.Fprintf(&found, "- `%s` is downloaded\n", name)
	}
	text := fmt.Sprintf("**No model is set yet.** Press `%s` or type `/model` to pick one.\n\n", m.s.Keys.Label(keys.InputSend))
	also := "There you can"
	if found.Len() > 0 {
		text, also = text+found.String()+"\n", "There you can also"
	}
	return text + also + " paste an API key, connect to a URL, or run a model on this machine. " +
		"From the command line it is `--model provider/name`.\n\nTools work without a model: try `/call`."
}
