package stories

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func TestAPastedImageReachesTheModel(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the clipboard here is a shell script named xclip")
	}
	home, model := storytest.New(t), providertest.New(t, providertest.Text("A pump."))
	xclip := home.Write("bin/xclip", "#!/bin/sh\nprintf '\\211PNG\\r\\n\\032\\n'")
	if err := os.Chmod(xclip, 0o700); err != nil {
		t.Fatal(err)
	}
	home.Env["PATH"], home.Env["DISPLAY"] = filepath.Dir(xclip)+":"+os.Getenv("PATH"), "none"
	home.Screen(model.Flags()...).See("Servers").Press("ctrl+v").See("[@clipboard.png 8 B]").Say("What is it?").See("A pump.")
	if body := string(model.Requests()[0].Body); !strings.Contains(body, "data:image/png;base64,iVBORw0KGgo=") {
		t.Errorf("the model got %s", body)
	}
}

func TestCtrlKeysWorkInARussianLayout(t *testing.T) {
	t.Parallel()
	const ctrlW, ctrlP = "\x1b[1094;5u", "\x1b[1079::112;5u" // without and with the Latin letter
	screen := storytest.New(t).Screen(providertest.New(t).Flags()...).See("Servers")
	screen.Type("один два").Type(ctrlW).Type("три").See("> один три").Type(ctrlP).See("Type to search")
}

func TestCallCompletesAnyPartOfAName(t *testing.T) {
	t.Parallel()
	tools := mcptest.New(t)
	tools.AddTool("read_pump_flow", "", `{"type":"object"}`, func(context.Context, json.RawMessage) (string, error) { return "", nil })
	workbench(storytest.New(t), providertest.New(t), tools).Type("/call PUMP").See("› read_pump_flow").Press("tab").See("> /call read_pump_flow")
}
