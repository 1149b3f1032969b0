package composer

import (
	"path/filepath"
	"testing"

	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

func TestUpWorksBeforeTheHistoryIsRead(t *testing.T) {
	options := Options{HistoryFile: filepath.Join(t.TempDir(), "history")}
	newRig(t, options).write("earlier").press("enter")
	for typedSince, want := range map[string]string{"": "earlier", "x": "x"} {
		r := &rig{t: t, Composer: New(shell.New(t.Context(), look.New(themes.Default(true), look.Options{}), keys.Default()), options)}
		r.Key(keys.Press("up"))
		r.write(typedSince).frame()
		r.holds(want)
	}
}
