//go:build interop && linux

package stories

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// windowsPath is how Wine shows a path of this machine.
func windowsPath(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }

// windowsHome is for the Windows build, which .ci/interop.d/wine puts behind TRIPTYCH_BIN.
// Its data lies under a name such as Windows users have, and so does the example server that it returns.
func windowsHome(t *testing.T) (home *storytest.Home, plant string) {
	built := peerVariable(t, "WINDOWS_PLANT")
	t.Parallel()
	home = storytest.New(t)
	profile := filepath.Join(home.Root, "Zoë O'Neil #1")
	home.DataDir, plant = filepath.Join(profile, "triptych"), filepath.Join(profile, "plant.exe")
	home.Env["XDG_CONFIG_HOME"], home.Env["XDG_DATA_HOME"] = windowsPath(filepath.Dir(home.ConfigDir)), windowsPath(profile)
	if err := os.Mkdir(profile, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Link(built, plant); err != nil {
		t.Fatal(err)
	}
	return home, windowsPath(plant)
}

func TestOnWindowsAskStreamsAndCallsTools(t *testing.T) {
	home, plant := windowsHome(t)
	model := providertest.New(t,
		providertest.Reasoning("Pondering").Text("Grüße, ", "世界"), providertest.Text("Read."),
		callOf("dp-get", `{"point":"P2.FLOW"}`), relayResult(), callOf("dp-set", `{"point":"P2.VALVE","value":1}`), relayResult(),
		providertest.Fail(401, "bad key"))
	askStored(home, model, `say "é" in C:\dir\`).Succeeds().PrintsExactly("Grüße, 世界\n").Says("Pondering")
	home.Pipe("piped text\r\n", append(model.Flags(), "ask", "sum up")...).Succeeds().PrintsExactly("Read.\n")
	if requests := model.Requests(); requests[0].Last() != `say "é" in C:\dir\` || !strings.Contains(requests[1].Last(), "piped text") {
		t.Errorf("the prompts were %q and %q", requests[0].Last(), requests[1].Last())
	}
	askStored(home, model, "--mcp", plant, "--allow", "dp-get", "flow?").Succeeds().Prints(`"value":14.4`)
	askStored(home, model, "--mcp", plant, "open it").Succeeds().Prints(`"success":false`).Says("--allow")
	askStored(home, model, "again").Exits(1).Says("401")
	home.Run(doctorWith(model)...).Succeeds().Prints("on windows/amd64", `data is kept in Z:\`)
}

func TestOnWindowsMCPCallReachesEachTransport(t *testing.T) {
	home, plant := windowsHome(t)
	far := mcptest.New(t)
	for _, url := range []string{far.URL, far.SSEURL} {
		home.Run("mcp", "call", "echo", `{"message":"é \"q\""}`, "--mcp", url).Succeeds().Prints("ran echo", "é")
	}
	home.Run("mcp", "call", "fail", "--mcp", far.URL).Exits(1).Prints("valve is stuck")

	flow := []string{"mcp", "call", "dp-get", `{"point":"P2.FLOW"}`}
	unspaced := windowsPath(os.Getenv("WINDOWS_PLANT"))
	for _, endpoint := range []string{plant, unspaced + " -transport stdio", `"` + plant + `" -transport stdio`} {
		home.Run(append(flow, "--mcp", endpoint)...).Succeeds().Prints(`"value":14.4`)
	}
	home.Run("mcp", "add", "plant", "--", plant, "-transport", "stdio").Succeeds()
	home.Run(flow...).Succeeds().Prints(`"value":14.4`)
	home.Run("mcp", "remove", "plant").Succeeds()
	home.Run(append(flow, "--mcp", "no-such-server")...).Exits(1).Says("no-such-server")
}

func TestOnWindowsReadfileKeepsToTheFolder(t *testing.T) {
	home, _ := windowsHome(t)
	home.Write("sub/note.txt", "inside")
	outside := home.Write(filepath.Join(home.Root, "outside.txt"), "not for the model")
	read := func(name string) *storytest.Result {
		return home.Run("mcp", "call", "readfile", fmt.Sprintf(`{"filename":%q}`, name))
	}
	for _, name := range []string{`sub\note.txt`, "sub/note.txt", windowsPath(home.Path("sub/note.txt"))} {
		read(name).Succeeds().Prints("inside")
	}
	for _, name := range []string{`..\outside.txt`, windowsPath(outside)} {
		read(name).Exits(1).Omits("not for the model")
	}
}

func TestOnWindowsChatsAreStoredFoundAndContinued(t *testing.T) {
	home, _ := windowsHome(t)
	model := providertest.New(t, providertest.Text("The héron stands."), providertest.Text("In water."))
	askStored(home, model, "Which bird?").Succeeds()
	askStored(home, model, "--continue", "Where?").Succeeds().Prints("In water.")
	if body := lastRequestBody(model); !strings.Contains(body, "The héron stands.") || !home.Exists(storeFile(home)) {
		t.Errorf("the chat is not in %s, or was not sent again: %s", storeFile(home), body)
	}
	chats := listChats(home)
	if len(chats) != 1 || chats[0].Title != "Which bird?" {
		t.Fatalf("the chats are %+v", chats)
	}
	id := chats[0].ID
	home.Run("sessions", "show", id).Succeeds().Prints("Which bird?", "The héron stands.", "Where?", "In water.")
	home.Run("sessions", "search", "herons").Succeeds().Prints("The héron stands.")
	home.Write("chat.json", home.Run("sessions", "export", id, "--json").Succeeds().Stdout)
	home.Run("sessions", "rm", id, "--yes").Succeeds()
	home.Run("sessions", "search", "herons").Omits("stands")
	home.Run("sessions", "import", `.\chat.json`).Succeeds()
	home.Run("sessions", "search", "herons").Succeeds().Prints("The héron stands.")
}

func TestOnWindowsRunsShareOneStore(t *testing.T) {
	home, _ := windowsHome(t)
	model := providertest.New(t, slices.Repeat([]providertest.Reply{providertest.Text("ok")}, 4)...)
	var runs []*storytest.Process
	for n := range 4 {
		runs = append(runs, home.Spawn(append(model.Flags(), "ask", fmt.Sprint("chat ", n))...))
	}
	for _, run := range runs {
		run.Wait().Succeeds().Omits("saved")
	}
	if chats := listChats(home); len(chats) != len(runs) {
		t.Errorf("%d runs left %d chats", len(runs), len(chats))
	}
}

func TestOnWindowsTheDefaultFoldersAreAppDatas(t *testing.T) {
	home, _ := windowsHome(t)
	delete(home.Env, "XDG_CONFIG_HOME")
	delete(home.Env, "XDG_DATA_HOME")
	home.Run("mcp", "add", "web", mcptest.New(t).URL).Succeeds().Says(`AppData\Roaming\triptych\mcp.json`)
	askStored(home, providertest.New(t), "Kept?").Succeeds()
	if stores, _ := filepath.Glob(os.Getenv("WINEPREFIX") + "/drive_c/users/*/AppData/Local/triptych/chats.db"); len(stores) != 1 {
		t.Errorf("the stores are %q", stores)
	}
}
