package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/tidwall/gjson"
)

// A Cost is an amount of US dollars. The zero value is an unknown one, which
// differs from a known 0. Its JSON is a number.
type Cost struct {
	Dollars float64
	Known   bool
}

// ticksPerDollar is xAI's unit. Costs are rounded to it, so that sums print as people would write them.
const ticksPerDollar = 1e10

// knownCost takes an absurd amount for unknown, so that no sum overflows.
func knownCost(dollars float64) Cost {
	if !(dollars >= 0 && dollars < 1e12) {
		return Cost{}
	}
	return Cost{math.Round(dollars*ticksPerDollar) / ticksPerDollar, true}
}

// MarshalJSON writes a number, or null for an unknown cost.
func (c Cost) MarshalJSON() ([]byte, error) {
	if !c.Known {
		return []byte("null"), nil
	}
	return json.Marshal(c.Dollars)
}

// UnmarshalJSON reads a number, and takes anything else for an unknown cost.
func (c *Cost) UnmarshalJSON(data []byte) error {
	*c = costIn(gjson.ParseBytes(data), 1)
	return nil
}

func costIn(value gjson.Result, perDollar float64) Cost {
	amount, err := strconv.ParseFloat(value.String(), 64) // Vercel sends it as a string.
	if err != nil {
		return Cost{}
	}
	return knownCost(amount / perDollar)
}

// reportedCost reads the cost in an endpoint's usage object.
func reportedCost(usage gjson.Result) Cost {
	cost := cmp.Or(costIn(usage.Get("cost"), 1), costIn(usage.Get("cost.total_cost"), 1), costIn(usage.Get("cost.usd"), 1),
		costIn(usage.Get("cost_in_usd_ticks"), ticksPerDollar))
	// With the user's own key at the provider behind it, OpenRouter's cost is only its fee.
	if cost.Known && usage.Get("is_byok").Bool() {
		cost = knownCost(cost.Dollars + usage.Get("cost_details.upstream_inference_cost").Float())
	}
	return cost
}

func (u Usage) unpriced() bool { return !u.Cost.Known && u.Input+u.Output > 0 }

func (u Usage) addCost(other Usage) (cost Cost, partial bool) {
	if !u.Cost.Known && !other.Cost.Known {
		return Cost{}, false
	}
	return knownCost(u.Cost.Dollars + other.Cost.Dollars), u.CostPartial || other.CostPartial || u.unpriced() || other.unpriced()
}

// CostText writes the cost for people: "$0.0042", with "~" before an estimate and
// "+" after a sum that lacks some requests. It is empty if the cost is unknown.
func (u Usage) CostText() string {
	if !u.Cost.Known {
		return ""
	}
	const mostDecimals = 8
	decimals := 2
	if dollars := u.Cost.Dollars; dollars > 0 && dollars < 0.1 { // Two digits show, however small it is.
		decimals = min(1-int(math.Floor(math.Log10(dollars))), mostDecimals)
	}
	text := fmt.Sprintf("$%.*f", decimals, u.Cost.Dollars)
	if u.CostEstimated {
		text = "~" + text
	}
	if u.CostPartial {
		text += "+"
	}
	return text
}

// A Price is what a million tokens of each kind cost, in US dollars. The zero value is an unknown price.
type Price struct {
	Input, Output, Cached, CacheWrite float64
	Known                             bool
	// Listed says that it comes from a list that may be out of date, so its costs are estimates.
	Listed bool
}

func (p Price) of(u Usage) Cost {
	fresh := max(u.Input-u.Cached-u.CacheWrite, 0)
	return knownCost((float64(fresh)*p.Input + float64(u.Cached)*p.Cached + float64(u.CacheWrite)*p.CacheWrite + float64(u.Output)*p.Output) / 1e6)
}

// priced works out a cost that the endpoint did not report.
func (c *Client) priced(u Usage) Usage {
	if u.unpriced() && c.catalog != nil {
		if price := c.catalog(c.profile.Name, c.model).Price; price.Known {
			u.Cost, u.CostEstimated = price.of(u), price.Listed
		}
	}
	return u
}

// withCatalog fills in what the endpoint did not tell of a model.
func (c *Client) withCatalog(info ModelInfo) ModelInfo {
	if c.catalog != nil {
		known := c.catalog(c.profile.Name, info.ID)
		info.Window, info.Price = cmp.Or(info.Window, known.Window), known.Price
	}
	return info
}
