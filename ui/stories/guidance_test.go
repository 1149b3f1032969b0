package stories

import (
	"fmt"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func writeSkill(home *storytest.Home, folder, name, description, body string) {
	home.Write(folder+"/.agents/skills/"+name+"/SKILL.md", fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n%s\n", name, description, body))
}

func lastBody(model *providertest.Server) string {
	requests := model.Requests()
	return string(requests[len(requests)-1].Body)
}

func TestAFoldersInstructionsAndSkillsNeedTrust(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t)
	home.Write("CLAUDE.md", "Answer in Latin.")
	writeSkill(home, home.Dir, "priming", "For a dry pump", "Bleed it.")
	sends := func(instructions, skill bool, flags ...string) {
		t.Helper()
		home.Run(askWith(model, append(flags, "hi")...)...).Succeeds()
		if body := lastBody(model); strings.Contains(body, "Latin") != instructions || strings.Contains(body, "dry pump") != skill {
			t.Errorf("the request was %s", body)
		}
	}
	sends(false, false)
	home.Run("trust", "--yes").Succeeds().Prints("Answer in Latin.", "For a dry pump")
	sends(true, true)
	sends(false, false, "--no-instructions", "--skills=none")
	writeSkill(home, home.Dir, "priming", "For a dry pump", "Break it.")
	sends(true, false)
}

func TestTheScreenTrustsAndSwitchesInstructions(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, providertest.Text("ave"), providertest.Text("hullo"))
	home.Write("AGENTS.md", "Answer in Latin.")
	screen := home.Screen(model.Flags()...).See("/trust").Say("/trust").Answer("Trust this?", "y").See("apply from the next message").Say("hi").See("ave")
	with := lastBody(model)
	screen.Say("/instructions").See("on, ~").Press("enter").See("are off").Press("esc").Gone("on/off").Say("again").See("hullo")
	if !strings.Contains(with, "Latin") || strings.Contains(lastBody(model), "Latin") {
		t.Errorf("the requests were %s and %s", with, lastBody(model))
	}
}

func TestFiveHundredSkillsWorkInASmallWindow(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	for n := range 500 {
		writeSkill(home, home.Root, fmt.Sprint("chore-", n), "Use this when a routine chore of the usual kind comes up in the plant.", "Do it.")
	}
	writeSkill(home, home.Root, "priming", "For a dry pump", "Bleed the casing.")
	writeSkill(home, home.Root, "herons", "Chase birds away", "Clap.")
	home.Write(home.Root+"/.agents/skills/broken/SKILL.md", "---\nname: broken\n---\n")
	load := callOf("skill", `{"name":"priming"}`)
	model := providertest.New(t, callOf("skill", `{"query":"birds"}`), load, load, providertest.Text("done"))
	home.Run(askWith(model, "--context-window=8192", "The pump is dry")...).Succeeds().Says("broken/SKILL.md:1")
	first, results := string(model.Requests()[0].Body), model.Requests()[3].Results()
	if len(first) > 6000 || !strings.Contains(first, "For a dry pump") {
		t.Errorf("the first request was %s", first)
	}
	if !strings.Contains(results[0], "herons") || results[1] != "Bleed the casing." || !strings.Contains(results[2], "already") {
		t.Errorf("the results were %q", results)
	}
}

func TestASkillOutlivesASummaryAndLoadsByItsName(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	writeSkill(home, home.Root, "priming", "For a dry pump", "Bleed the casing.")
	writeSkill(home, home.Root, "herons", "Chase birds away\ndisable-model-invocation: true", "Clap at $ARGUMENTS.")
	model := providertest.New(t, callOf("skill", `{"name":"priming"}`), callOf("skill", `{"name":"herons"}`),
		providertest.Text("primed"), providertest.Text("gist"), providertest.Text("clapped"))
	screen := home.Screen(model.Flags()...).Say("go").See("primed")
	if body := lastBody(model); strings.Contains(body, "Clap") || strings.Contains(body, "birds") {
		t.Errorf("the model got the user's own skill: %s", body)
	}
	screen.Say("/compact").See("summary").Say("/herons the inlet").See("clapped")
	if body := lastBody(model); !strings.Contains(body, "Bleed the casing.") || !strings.Contains(body, "Clap at the inlet.") {
		t.Errorf("the request was %s", body)
	}
}

func TestAChatReopensWithItsModelEffortAndServers(t *testing.T) {
	t.Parallel()
	home, server := storytest.New(t), mcptest.New(t)
	model := providertest.New(t, providertest.Text("first <script>x</script>"), providertest.Text("second"))
	home.Configure(fmt.Sprintf("model = \"work/small\"\n[providers.work]\nbase_url = %q\napi_key = %q\n[prices.big]\ninput = 1\noutput = 1\n", model.URL, providertest.Key))
	home.Run("ask", "--model=work/big", "--reasoning-effort=high", "--tools=echo", "--mcp", "plant="+server.URL,
		"--mcp", "keyed="+server.URL+"?api_key=hunter2hunter2", "hi").Succeeds()
	var list []struct {
		ID, Folder string
		Cost       *float64
	}
	if home.Run("sessions", "list", "--json").JSON(&list); list[0].Folder != home.Dir || list[0].Cost == nil {
		t.Errorf("the list has %+v", list)
	}
	if strings.Contains(home.Read(home.DataDir+"/chats.db"), "hunter2") {
		t.Error("a server's key was stored")
	}
	home.Run("sessions", "export", "--html", list[0].ID).Prints("&lt;script&gt;x").Omits("<script>")

	screen := home.Screen("--continue").See("keyed", "connect to "+server.URL).Answer("Start this chat's servers?", "y").Match(`plant .* tools`)
	screen.Say("again").See("second")
	if last := model.Requests()[1]; last.Model != "big" || len(last.Tools) != 1 || !strings.Contains(string(last.Body), `"high"`) {
		t.Errorf("the request was %s", last.Body)
	}
	screen.Say("/exit").Exits(0).See("triptych --session " + list[0].ID)
}

func TestAChatsToolsAndGuardsAreNamedButNeverTurnedOn(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, providertest.Text("Alpha."), providertest.Text("Beta."))
	flags := append(model.Flags(), "--bash-enabled", "--memory", "--deny=web*")
	home.ScreenIn(storytest.Terminal{Width: 200, Height: 30}, flags...).Say("hi").See("Alpha.").Say("/exit").Exits(0).See(`--bash-enabled --deny=web\* --memory`)
	home.Configure("memory = true\n")
	home.Run(askWith(model, "--continue", "again")...).Succeeds().Says(`last ran with --bash-enabled --deny=web\*, which`)
	if strings.Contains(lastBody(model), `"bash"`) {
		t.Error("a stored chat turned bash on")
	}
}
