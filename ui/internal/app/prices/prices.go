// Package prices knows what models cost, and keeps count of what is spent. It is no API.
package prices

import (
	"cmp"
	"sync"

	"charm.land/catwalk/pkg/embedded"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/profiles"
	"github.com/triptych/triptych/ui/internal/app/config"
)

// Catalog returns a [provider.Config.Catalog] for the models of one source.
// The user's price comes before the listed one, and so does the user's window.
func Catalog(cfg *config.Config, source string) func(providerName, model string) provider.ModelInfo {
	return func(providerName, model string) provider.ModelInfo {
		info := listed(providerName, model)
		if cfg.ContextWindow > 0 {
			info.Window = 0
		}
		for _, name := range []string{source + "/" + model, providerName + "/" + model, model} {
			if own, found := cfg.Prices[name]; found {
				info.Price = provider.Price{
					Input: *own.Input, Output: *own.Output, Cached: *cmp.Or(own.Cached, own.Input), CacheWrite: *cmp.Or(own.CacheWrite, own.Input), Known: true,
				}
				break
			}
		}
		return info
	}
}

type key struct{ provider, model string }

var dateSuffix = lazyregexp.New(`-(\d{8}|\d{4}-\d\d-\d\d|latest)$`)

// listed reads the list only for a provider that may be in it.
func listed(providerName, model string) provider.ModelInfo {
	if profile, known := profiles.Lookup(providerName); !known || profile.Local {
		return provider.ModelInfo{}
	}
	return cmp.Or(list()[key{providerName, model}], list()[key{providerName, dateSuffix().ReplaceAllString(model, "")}])
}

var list = sync.OnceValue(func() map[key]provider.ModelInfo {
	models := map[key]provider.ModelInfo{}
	for _, source := range embedded.GetAll() {
		profile, known := profiles.Lookup(string(source.ID))
		if !known {
			continue
		}
		for _, m := range source.Models {
			// The list means "in" for writing the cache and "out" for reading it, but some providers'
			// rows hold other figures there. A write never costs less than fresh input, nor a read more.
			read := m.CostPer1MIn
			for _, price := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
				if price > 0 && price < m.CostPer1MIn {
					read = price
				}
			}
			info := provider.ModelInfo{Window: int(m.ContextWindow)}
			if m.CostPer1MIn+m.CostPer1MOut > 0 { // The list has 0 for what it doesn't know.
				info.Price = provider.Price{
					Input: m.CostPer1MIn, Output: m.CostPer1MOut, Cached: read, CacheWrite: max(m.CostPer1MInCached, m.CostPer1MIn), Known: true, Listed: true,
				}
			}
			models[key{profile.Name, m.ID}] = info
			if alias := dateSuffix().ReplaceAllString(m.ID, ""); models[key{profile.Name, alias}] == (provider.ModelInfo{}) {
				models[key{profile.Name, alias}] = info
			}
		}
	}
	return models
})
