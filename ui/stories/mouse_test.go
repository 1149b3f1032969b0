package stories

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func awaitCopy(t *testing.T, screen *storytest.Screen, text string) {
	t.Helper()
	sequence := "]52;c;" + base64.StdEncoding.EncodeToString([]byte(text)) + "\a"
	storytest.Until(t, "a copy of "+text, func() bool { return strings.Contains(screen.Output(), sequence) })
}

// dragOver drags from the start of one text to the end of another.
func dragOver(screen *storytest.Screen, first, last string) {
	fromX, fromY := screen.Find(first)
	toX, toY := screen.Find(last)
	screen.Drag(fromX, fromY, toX+len(last)-1, toY)
}

func TestADragCopiesFromAnyPaneOrDialog(t *testing.T) {
	t.Parallel()
	long, tools := "START "+strings.Repeat("word ", 40)+strings.Repeat("x", 150)+"\n  END", mcptest.New(t)
	tools.AddTool("story", "Tells one", "", func(context.Context, json.RawMessage) (string, error) { return long, nil })
	screen := workbench(storytest.New(t), providertest.New(t), tools).Say("/call story").See("plant/story", "END")

	screen.ClickOn("plant/story") // Neither the click that focuses nor a drag opens the selected row.
	dragOver(screen, "plant/story", "plant/story")
	awaitCopy(t, screen, "plant/story")
	dragOver(screen, "Tells one", "Tells")
	awaitCopy(t, screen, "Tells")

	screen.Press("esc").See("tab pane").Lacks("[Story]").Press("ctrl+p").Say("/result").See("[Result]")
	screen.Resize(90, 21).Gone("Conversation")
	dragOver(screen, "START", "END")
	awaitCopy(t, screen, long)
}

func TestClicksCompleteACommandAndFillInAForm(t *testing.T) {
	t.Parallel()
	tools := mcptest.New(t)
	tools.AddTool("brew", "", `{"type":"object","properties":{"name":{"type":"string"},"size":{"enum":["small","medium","large"]}}}`,
		func(context.Context, json.RawMessage) (string, error) { return "poured", nil })
	screen := workbench(storytest.New(t), providertest.New(t), tools)
	screen.Type("/").ClickOn("Call a tool by hand").See("> /call").Type("bre").Press("ctrl+w", "enter").See("Type to search")
	screen.Say("brew").See("Call plant/brew").Type("Aa").See("Aa").ClickOn("large").See("● large")
	x, y := screen.Find("Aa")
	screen.Click(x+1, y).Type("d").Press("ctrl+s").See("poured").Quit()
	if calls := tools.Calls(); len(calls) != 1 || string(calls[0].Arguments) != `{"name":"Ada","size":"large"}` {
		t.Fatalf("%s", calls)
	}
}

func TestBordersAreDraggedUnlessTheMouseIsOff(t *testing.T) {
	t.Parallel()
	const mouseOn = "\x1b[?1002h"
	home := storytest.New(t)
	screen := home.Screen().See("readfile", "To add an MCP server") // The pane has its height once the servers are listed.
	x, y := screen.Find("╭─ Servers")
	screen.Drag(x+20, y, x+20, y-6).Drag(x, 3, x-30, 3).Until("both borders have moved", func(string) bool {
		nowX, nowY := screen.Find("╭─ Servers")
		return nowX == x-30 && nowY == y-6
	}).Quit()
	off := home.Screen("--no-mouse").See("─ Servers")
	off.Quit()
	if !strings.Contains(screen.Output(), mouseOn) || strings.Contains(off.Output(), mouseOn) {
		t.Error("--no-mouse does not decide whether the mouse is asked for")
	}
}

func TestAClickOnAHintPressesItsKey(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, callOf("echo", `{"message":"x"}`), relayResult())
	screen := workbench(storytest.New(t), model, mcptest.New(t)).Say("go").Answer("y once").ClickOn("y once").See("Result: ran echo")
	screen.Gone("esc stop").ClickOn("f1 help").See("Break the line").ClickOn("esc close").Gone("Break the line").Quit()
}
