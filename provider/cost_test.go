package provider_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
)

func TestAReportedCostComesBeforeAPrice(t *testing.T) {
	listed := provider.Price{Input: 2, Output: 10, Cached: 0.2, CacheWrite: 4, Known: true, Listed: true}
	for fields, want := range map[string]string{
		`"cost":0.25`: "$0.25", `"cost":"0.0042"`: "$0.0042", `"cost":0`: "$0.00", `"cost":{"total_cost":1.5}`: "$1.50",
		`"cost_in_usd_ticks":30000000`: "$0.0030", `"cost":0.1,"is_byok":true,"cost_details":{"upstream_inference_cost":2}`: "$2.10",
		`"cost":-1`: "~$3.00", `"cost":"NaN"`: "~$3.00",
		`"prompt_tokens_details":{"cached_tokens":500000,"cache_write_tokens":250000}`: "~$2.60",
	} {
		server := providertest.New(t, providertest.Raw(200, fmt.Sprintf(
			`data: {"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}],"usage":{"prompt_tokens":1000000,"completion_tokens":100000,%s}}`+"\n\n", fields)))
		client, err := provider.New(provider.Config{Model: "m", BaseURL: server.Client().Endpoint().URL,
			Catalog: func(string, string) provider.ModelInfo { return provider.ModelInfo{Price: listed} }})
		if err != nil {
			t.Fatal(err)
		}
		reply, err := client.Chat(t.Context(), provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Content: "hi"}}}, nil)
		if got := reply.Usage.CostText(); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", fields, got, err, want)
		}
	}
}

func TestASumSaysWhatItLacks(t *testing.T) {
	costing := func(dollars float64) provider.Usage {
		return provider.Usage{Input: 1, Cost: provider.Cost{Dollars: dollars, Known: true}}
	}
	unknown := provider.Usage{Input: 1}
	for want, sum := range map[string]provider.Usage{
		`{"prompt_tokens":2,"completion_tokens":0}`:                                unknown.Add(unknown),
		`{"prompt_tokens":2,"completion_tokens":0,"cost":0.3}`:                     provider.Usage{}.Add(costing(0.1)).Add(costing(0.2)),
		`{"prompt_tokens":1,"completion_tokens":0,"cost":0}`:                       costing(0),
		`{"prompt_tokens":2,"completion_tokens":0,"cost":0.1,"cost_partial":true}`: unknown.Add(costing(0.1)),
	} {
		var back provider.Usage
		if got, _ := json.Marshal(sum); string(got) != want || json.Unmarshal(got, &back) != nil || back != sum {
			t.Errorf("got %s, read back as %+v; want %s", got, back, want)
		}
	}
}
