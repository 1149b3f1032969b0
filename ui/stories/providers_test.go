package stories

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func TestAskShowsSourcesAndHowTheReplyEnded(t *testing.T) {
	t.Parallel()
	cited := providertest.Raw(200, `{"choices":[{"finish_reason":"stop","message":{"content":"Oil it.",
		"executed_tools":[{"index":0,"type":"search","arguments":"{}","output":"found"}],
		"annotations":[{"url_citation":{"url":"https://a.test/p","title":"Pumps"}}]}}],"timings":{"predicted_per_second":0.46}}`)
	refused := providertest.Raw(200, `{"choices":[{"finish_reason":"content_filter","content_filter_results":{"violence":{"filtered":true}}}]}`)
	model, home := providertest.New(t, cited, cited, refused, providertest.Text("So far").Finish(provider.FinishLength)), storytest.New(t)
	ask := append(model.Flags(), "ask", "go")
	home.Run(ask...).Succeeds().Prints("Oil it.").Says("[provider] search {}", "[source 1] Pumps https://a.test/p")
	chat := gjson.Get(home.Run("sessions", "list", "--json").Stdout, "0.id").Str
	home.Run("sessions", "export", chat, "--json").Succeeds().Prints("https://a.test/p", "0.46", `"provider"`)
	for _, want := range []string{
		`["stop",[{"title":"Pumps","url":"https://a.test/p"}]]`, `["content_filter","filtered for violence"]`, `["length"]`,
	} {
		printed := home.Run(append(ask, "--json")...).Succeeds().Stdout
		if got := gjson.Get(printed, "[finish_reason,refusal,sources]|@ugly").Raw; got != want {
			t.Errorf("got %s, not %s", got, want)
		}
	}
}

func TestDoctorListsAndForgetsLessons(t *testing.T) {
	t.Parallel()
	model, home := providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
		if strings.Contains(string(r.Body), "medium") {
			return providertest.Fail(400, "The reasoning effort must be 'none' or 'high'")
		}
		return providertest.Text("ok")
	})), storytest.New(t)
	ask := append(model.Flags(), "ask", "go")
	home.Run(ask...).Succeeds().Says("sent high")
	home.Run(ask...).Succeeds().Omits("sent high")
	home.Run(doctorWith(model)...).Succeeds().Prints("reasoning effort medium is sent as high", "--forget")
	home.Run(doctorWith(model, "--forget")...).Succeeds().Prints("forgot 1 lesson")
	home.Run(doctorWith(model)...).Succeeds().Omits("is sent as")
	home.Run(ask...).Succeeds().Says("sent high")
}

func TestTheThinkingBudgetIsASetting(t *testing.T) {
	t.Parallel()
	model, home := providertest.New(t), storytest.New(t)
	home.Run(append(model.Flags(), "--model-provider", "llama.cpp", "--thinking-budget", "64", "ask", "go")...).Succeeds()
	if body := model.Requests()[0].Body; gjson.GetBytes(body, "thinking_budget_tokens").Int() != 64 {
		t.Errorf("the request is %s", body)
	}
	home.Run(append(model.Flags(), "--thinking-budget", "-1", "ask", "go")...).Exits(2).Says("must not be negative")
}
