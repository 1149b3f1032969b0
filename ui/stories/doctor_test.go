package stories

import (
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func doctorWith(model *providertest.Server, args ...string) []string {
	return append(append([]string{"doctor"}, model.Flags()...), args...)
}

func TestDoctorFindsNothingWrongAndCallsOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	model, home := providertest.New(t, callOf("get_time", `{"city":"Oslo"}`), providertest.Text("No idea")), storytest.New(t)
	model.SetModels(provider.ModelInfo{ID: providertest.Model, Window: 32768, Tools: provider.Supported})
	home.Run(doctorWith(model, "--mcp", "plant="+storytest.Build(t, "docs/examples/plant"))...).Succeeds().
		Prints("lists the model", "32768 tokens", "takes tools", "ok    plant: ", "tools over stdio", "Nothing failed").Omits(providertest.Key)
	if n := len(model.Requests()); n > 0 {
		t.Errorf("%d model calls", n)
	}
	home.Run(doctorWith(model, "--call", "--embedding-model", "e")...).Succeeds().Prints("called a tool", "vectors of 64")
	home.Run(doctorWith(model, "--call")...).Exits(1).Prints("No idea", "instead of calling")
}

func TestDoctorSaysWhatToDoAboutEachFailure(t *testing.T) {
	t.Parallel()
	model, home := providertest.New(t), storytest.New(t)
	model.SetModels(provider.ModelInfo{ID: providertest.Model, Window: 2048, Tools: provider.Unsupported})
	gate := behindKey(t, model, "the-right-key")
	gate.Start()

	home.Run("doctor").Exits(1).Prints("no model is set", "--model")
	home.Run("doctor", "--model", "groq/m").Exits(1).Prints("set GROQ_API_KEY")
	home.Run(doctorWith(model, "--mcp", "gone=./no-such-server")...).Exits(1).Prints("only 2048 tokens", "cannot call tools", "FAIL  gone", "2 checks failed")
	home.Run(doctorWith(model, "--model", "test-modle")...).Succeeds().Prints(`did you mean "test-model"`, "--context-window")
	home.Run(doctorWith(model, "--model-provider", "ollama", "--model", "q")...).Exits(1).Prints("ollama pull q")
	home.Run(doctorWith(model, "--api-base", deadAddress(t))...).Exits(1).Prints("check that the server is running")
	home.Env["OPENAI_API_KEY"] = "the-wrong-key"
	home.Run("doctor", "--api-base", gate.URL+"/v1").Exits(1).Prints("401", "check the key in OPENAI_API_KEY").Omits("the-wrong-key")
	home.Configure("modle = 'x'")
	home.Run("doctor").Exits(2).Prints("config.toml:2", `"model"`)
}
