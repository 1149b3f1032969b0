package config

import (
	"fmt"
	"maps"
	"slices"
)

// Price is a [prices.MODEL] table, in US dollars for a million tokens. Input and Output are never nil.
type Price struct {
	Input      *float64 `toml:"input"`
	Output     *float64 `toml:"output"`
	Cached     *float64 `toml:"cached"`
	CacheWrite *float64 `toml:"cache_write"`
}

func (f *file) checkPrices() error {
	const highest = 1e6
	for _, model := range slices.Sorted(maps.Keys(f.Prices)) {
		price := f.Prices[model]
		if price.Input == nil || price.Output == nil {
			return fmt.Errorf("%s needs input and output, in dollars for a million tokens", f.place("prices", model))
		}
		for _, dollars := range []*float64{price.Input, price.Output, price.Cached, price.CacheWrite} {
			if dollars != nil && !(*dollars >= 0 && *dollars <= highest) {
				return fmt.Errorf("%s has the price %g, but a price is from 0 to a million dollars", f.place("prices", model), *dollars)
			}
		}
	}
	return nil
}
