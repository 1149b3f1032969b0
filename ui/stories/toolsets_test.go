package stories

import (
	"strings"
	"testing"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// hereAndOnABackend runs a story with the toolsets on this machine, and again with them on a server.
func hereAndOnABackend(t *testing.T, story func(t *testing.T, home *storytest.Home)) {
	t.Parallel()
	t.Run("here", func(t *testing.T) { story(t, storytest.New(t)) })
	t.Run("backend", func(t *testing.T) {
		home := startBackend(t, storytest.New(t)).client(t)
		story(t, home)
		for _, toolset := range []string{"memory", "knowledge", "data"} {
			if home.Exists(home.DataDir + "/" + toolset) {
				t.Errorf("the client kept %s of its own", toolset)
			}
		}
	})
}

func TestMemoryLastsUntilItIsRemoved(t *testing.T) {
	hereAndOnABackend(t, func(t *testing.T, home *storytest.Home) {
		model := providertest.New(t, callOf("memory_add", `{"content":"Prefers metric units","tags":["units"]}`), providertest.Text("Noted."),
			callOf("memory_search", `{"query":"which unit?"}`), relayResult())
		home.Run(askWith(model, "--memory", "--user", "ada", "remember")...).Succeeds()
		home.Run(askWith(model, "--memory", "--user", "ada", "recall")...).Succeeds().Prints("Prefers metric units")
		home.Run("memory", "list", "--user", "bob").Succeeds().Omits("metric").Says("nothing is remembered")
		home.Run("memory", "rm", "1", "--user", "bob").Exits(1)
		home.Run("memory", "rm", "--all", "--user", "ada").Exits(2).Says("--yes")
		home.Run("memory", "list", "--user", "ada").Succeeds().Prints("units  Prefers metric units")
		home.Run("memory", "rm", "1", "--user", "ada").Succeeds()
		home.Run("memory", "list", "--json", "--user", "ada").PrintsExactly("[]\n")
	})
}

func TestKnowledgeFromFilesToACitedAnswer(t *testing.T) {
	hereAndOnABackend(t, func(t *testing.T, home *storytest.Home) {
		home.Write("docs/pumps.md", "# Pumps\n\nBleed the casing before priming.\n")
		home.Write("docs/fans.md", "# Fans\n\nOil yearly.\n")
		home.Write("docs/logo.png", "\x89PNG\x00\x00\x00\x01")
		home.Run("knowledge", "add", "kb", "absent").Exits(1).Says("absent")
		home.Run("knowledge", "add", "kb", "docs").Succeeds().Prints("2 added").Says("skipped docs/logo.png: it is a binary file")
		home.Write("docs/fans.md", "# Fans\n\nOil monthly.\n")
		home.Run("knowledge", "add", "kb", "docs").Succeeds().Prints("0 added, 1 updated, 1 unchanged")

		query := []string{"mcp", "call", "--knowledge", "kb", "knowledge.query", `{"question":"How do I prime?"}`}
		home.Run(query...).Exits(1).Prints("no model")
		model := providertest.New(t, providertest.Text("Bleed it [1]."))
		home.Run(append(query, model.Flags()...)...).Succeeds().Prints("Bleed it [1].", `"source":"docs/pumps.md","heading":"Pumps","line":3`)
		if prompt := model.Requests()[0].Last(); !strings.Contains(prompt, "Bleed the casing") {
			t.Errorf("the model was asked %q", prompt)
		}

		home.Run("knowledge", "rm", "kb", "docs/fan.md").Exits(1).Says("docs/fans.md")
		home.Run("knowledge", "rm", "kb", "docs/fans.md").Succeeds()
		home.Run("knowledge", "list", "kb").Prints("docs/pumps.md").Omits("fans")
		home.Run("knowledge", "rm", "kb", "--yes").Succeeds()
		home.Run("knowledge", "list", "--json").PrintsExactly("[]\n")
	})
}

func TestDataFromAFileToAnAnswer(t *testing.T) {
	hereAndOnABackend(t, func(t *testing.T, home *storytest.Home) {
		home.Write("f.csv", "Flow report\r\n\r\nsite;flow;day\r\nMalm\xf6;1,5;01/02/2024\r\nOslo;2;03/02/2024\r\n")
		home.Run("data", "add", "flows", "f.csv").Exits(1).Says("f.csv:4", "--date-order")
		home.Run("data", "list", "--json").PrintsExactly("[]\n")
		for range 2 {
			home.Run("data", "add", "flows", "f.csv", "--date-order", "dmy").Succeeds().Prints("2 rows added", "flow (real), day (date)").Says("Windows-1252")
		}
		model := providertest.New(t, callOf("data_query", `{"query":"SELECT min(site), sum(flow), min(day) FROM flows"}`), relayResult())
		home.Run(askWith(model, "--data", "flows", "--tools", "data.query", "total?")...).Succeeds().Prints(`["Malmö",3.5,"2024-02-01"]`)
		if told := model.Requests()[0].Tools[0].Description; !strings.Contains(told, `"site" text, "flow" real`) {
			t.Errorf("the model was told %q", told)
		}
		home.Run("data", "rm", "flows").Exits(2).Says("2 rows", "--yes")
		home.Run("data", "rm", "flows", "--yes").Succeeds()
		home.Run("data", "list", "flows").Exits(1).Says("no data set")
	})
}

func TestAMistypedToolsetStopsTheStart(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Run("data", "add", "flows", home.Write("f.csv", "site\nOslo\n")).Succeeds()
	home.Run("mcp", "tools", "--data", "flow").Exits(2).Says(`no data set "flow"`, "flows")
	home.Run("mcp", "tools", "--knowledge", "kb").Exits(2).Says("knowledge add kb")
}

func TestSearchFallsBackToWordsWhenEmbeddingIsDown(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	down := []string{"--api-base", deadAddress(t) + "/v1", "--embedding-model", "e"}
	home.Run(append([]string{"knowledge", "add", "kb", home.Write("a.md", "Bleed the casing.")}, down...)...).Succeeds().Says("is unavailable")
	home.Run(append([]string{"mcp", "call", "--knowledge", "kb", "knowledge.search", `{"query":"casing"}`}, down...)...).
		Succeeds().Prints("Bleed the casing.", "words only")
}

func TestAddingShowsABarOnATerminal(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Write("docs/pumps.md", "Bleed the casing.")
	screen := home.Screen("knowledge", "add", "kb", "docs").Exits(0)
	if drawn := screen.Output(); !strings.Contains(drawn, "░   0% 1/1 docs/pumps.md") || !strings.HasPrefix(screen.Text(), "kb: 1 added") {
		t.Errorf("it drew %q and left\n%s", drawn, screen.Text())
	}
}
