package roster

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/ui/internal/app/config"
)

func at(name string, far *mcptest.Server, more string) string {
	return fmt.Sprintf(`%q:{"url":%q%s}`, name, far.URL, more)
}

// settled gives each server's name, state and endpoint, once all have had their attempt.
func settled(t *testing.T, hub *mcpconn.Hub) string {
	hub.Wait(t.Context())
	var lines []string
	for _, s := range hub.Servers() {
		lines = append(lines, fmt.Sprint(s.Name, " ", s.State, " ", s.Endpoint))
	}
	return strings.Join(lines, "; ")
}

func TestAServerIsAddedSwitchedAndRemovedForLaterRunsToo(t *testing.T) {
	far, r := mcptest.New(t), setup{shared: `{"headers":{"X-Key":"for another"}}`}.run(t)
	hub := r.hub()
	_, err := r.Add(hub, "plant="+far.URL)
	check(t, err)
	equal(t, "once added", settled(t, hub), "plant ready "+far.URL)
	if saved := r.stored(); len(saved) != 1 || saved[0].URL != far.URL || saved[0].Headers != nil || !r.IsSaved("plant") {
		t.Fatalf("saved %+v", saved)
	}
	_, err = r.Add(hub, "plant="+far.SSEURL)
	refused(t, err, "already a server")
	equal(t, "the first one's origin", r.Origin("plant"), Saved)

	check(t, r.Switch(hub, "plant", false))
	equal(t, "once off", settled(t, hub), "plant off "+far.URL)
	equal(t, "off in the file", r.stored()[0].Disabled, true)
	check(t, r.Remove(hub, "plant"))
	equal(t, "once removed", fmt.Sprint(settled(t, hub), r.stored(), r.Origin("plant")), "[]")
	refused(t, r.Remove(hub, "memory"), "built in")
}

func TestAServerThatCannotBeSavedIsNotStarted(t *testing.T) {
	r := setup{}.run(t)
	hub := r.hub()
	write(t, r.cfg.Dirs.ServersFile(), "{broken")
	_, err := r.Add(hub, "plant="+mcptest.New(t).URL)
	refused(t, err, "mcp.json:1")
	equal(t, "what is left of it", settled(t, hub)+string(r.Origin("plant")), "")
}

func TestARenamedServerIsEditedUnderItsNameInTheFile(t *testing.T) {
	r := setup{saved: at("memory", mcptest.New(t), "")}.run(t)
	hub, other := r.hub(), mcptest.New(t)
	check(t, r.Move(hub, "memory-server", other.URL))
	equal(t, "once moved", settled(t, hub), "memory-server ready "+other.URL)
	equal(t, "in the file", r.stored()[0].Name+" "+r.stored()[0].URL, "memory "+other.URL)
	check(t, r.Remove(hub, "memory-server"))
	equal(t, "entries left", len(r.stored()), 0)
}

func TestASavedCommandStillFindsItsFilesFromAnotherFolder(t *testing.T) {
	r := setup{flags: []string{"--mcp", "near=sh server.sh", "--mcp", "far=npx pumps"}}.run(t)
	write(t, filepath.Join(r.cfg.Dirs.Work, "server.sh"), "")
	check(t, r.Save("near"))
	check(t, r.Save("far"))
	equal(t, "the folder of the one with a file here", r.stored()[0].Dir, r.cfg.Dirs.Work)
	equal(t, "the other's", r.stored()[1].Dir, "")
	refused(t, r.Save("memory"), "built in")
	refused(t, r.Save("absent"), "no server")
}

func TestATrustedFolderDisplacesSavedServersButNotTheCommandLine(t *testing.T) {
	old, ours := mcptest.New(t), mcptest.New(t)
	r := setup{flags: []string{"--mcp", "flag=" + old.URL}, saved: at("plant", old, "") + "," + at("memory", old, "")}.run(t)
	hub := r.hub()
	check(t, r.AddProject(hub, &config.ProjectFile{Path: ".mcp.json", Text: list(at("flag", ours, "") + "," + at("plant", ours, "") + "," + at("memory", ours, ""))}))
	equal(t, "the servers", settled(t, hub), fmt.Sprintf("flag ready %s; plant ready %s; memory-server ready %[2]s", old.URL, ours.URL))
	equal(t, "entries still saved", len(r.stored()), 2)
}

func TestAMoveTakesNoSecretToAnotherOrigin(t *testing.T) {
	far, stranger := mcptest.New(t), mcptest.New(t)
	for why, s := range map[string]setup{
		"an entry's headers": {saved: at("plant", far, `,"headers":{"X-Key":"k"}`)},
		"a client's secret":  {saved: at("plant", far, `,"oauth":{"clientId":"c","clientSecret":"s"}`)},
		"shared headers":     {flags: []string{"--mcp", "plant=" + far.URL}, shared: `{"headers":{"X-Key":"k"}}`},
	} {
		r := s.run(t)
		hub := r.hub()
		refused(t, r.Move(hub, "plant", stranger.URL), "not for "+strings.TrimSuffix(stranger.URL, "/mcp"))
		equal(t, why, settled(t, hub), "plant ready "+far.URL)
		check(t, r.Move(hub, "plant", far.SSEURL))
		equal(t, why+", within the origin", settled(t, hub), "plant ready "+far.SSEURL)
	}
}

func TestAMovedServerStartsAndKeepsTheRestOfItsEntry(t *testing.T) {
	far, other := mcptest.New(t), mcptest.New(t)
	r := setup{flags: []string{"--servers", "none"}, saved: at("plant", far, `,"includeTools":["echo"]`), project: at("theirs", far, "")}.run(t)
	hub := r.hub()
	check(t, r.Move(hub, "plant", other.URL))
	equal(t, "the servers", settled(t, hub), fmt.Sprintf("theirs off %s; plant ready %s", far.URL, other.URL))
	equal(t, "tools on offer", len(hub.Tools()), 1)
	refused(t, r.Move(hub, "theirs", other.URL), ".mcp.json:1; edit it there")
}
