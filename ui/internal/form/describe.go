package form

import (
	"encoding/json"
	"strings"
)

// A Summary says what a schema asks of one member.
type Summary struct {
	Name, Description string
	Facts             []string // its type first
}

// Describe summarises the members of the object that a schema describes.
func Describe(raw json.RawMessage) []Summary {
	d := newSchema(raw)
	root := d.shape(d.root)
	var summaries []Summary
	for _, p := range root.properties {
		s := d.shape(p.schema)
		facts := s.facts()
		if root.required[p.name] {
			facts[0] += ", required"
		}
		summaries = append(summaries, Summary{p.name, s.keywords["description"].Str, facts})
	}
	if root.kind == kindUnion {
		var names []string
		for _, variant := range root.variants {
			names = append(names, d.variantName(variant))
		}
		summaries = append(summaries, Summary{Name: "one of", Facts: []string{strings.Join(names, ", ")}})
	}
	return summaries
}
