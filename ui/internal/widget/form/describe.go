package form

import (
	"encoding/json"
	"slices"
	"strings"
)

// A Summary says what a schema asks of one member.
type Summary struct {
	Name        string // with its path, such as "lines[].sku"
	Description string
	Facts       []string // its type first
}

// Describe summarises the members of the object that a schema describes, and theirs.
func Describe(raw json.RawMessage) []Summary {
	d := newSchema(raw)
	root := d.shape(d.root)
	if root.kind == kindUnion {
		return []Summary{{Name: "one of", Facts: []string{d.variantNames(root)}}}
	}
	return d.describe(nil, "", []*shape{root})
}

// describe adds the members of the last of outer, which lists the shapes that it is in.
func (d *schema) describe(summaries []Summary, path string, outer []*shape) []Summary {
	object := outer[len(outer)-1]
	for _, p := range object.properties {
		s := d.shape(p.schema)
		facts, inner, innerPath := s.facts(), s, path+p.name+"."
		switch s.kind {
		case kindUnion:
			facts[0] = d.variantNames(s)
		case kindArray:
			inner, innerPath = d.shape(s.item(0)), path+p.name+"[]."
			facts[0] += " of " + inner.typeName()
		}
		if object.required[p.name] {
			facts[0] += ", required"
		}
		summaries = append(summaries, Summary{path + p.name, s.keywords["description"].Str, facts})
		if len(outer) < maxDepth && len(summaries) < maxFields && !slices.Contains(outer, inner) {
			summaries = d.describe(summaries, innerPath, append(outer, inner))
		}
	}
	return summaries
}

func (d *schema) variantNames(union *shape) string {
	var names []string
	for _, variant := range union.variants {
		names = append(names, d.variantName(variant))
	}
	return strings.Join(names, " or ")
}
