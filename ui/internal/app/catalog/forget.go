package catalog

import (
	"maps"
	"slices"
)

// Pasted names the sources whose key or address was pasted in the picker.
func (c *Catalog) Pasted() []string { return slices.Sorted(maps.Keys(c.read().Endpoints)) }

// Forget removes what was pasted for a source, and the last pick if it was made there.
func (c *Catalog) Forget(source string) error {
	return c.picks().Update(func(stored *picks) {
		delete(stored.Endpoints, source)
		if stored.Last != nil && stored.Last.Source == source {
			stored.Last = nil
		}
	})
}
