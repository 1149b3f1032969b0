package tooldiff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/triptych/triptych/provider/base/jsontext"
)

const (
	// maxChanges bounds one value's changes, since references can multiply them.
	maxChanges = 100
	// maxAlternatives likewise bounds the branches that one value is unfolded into.
	maxAlternatives = 1000
)

type schema = jsonschema.Schema

// A comparison walks the old and the new form of one schema. Arguments may only
// come to allow more, and a result only less.
type comparison struct {
	oldRoot, newRoot *schema
	isResult         bool
	anything         *schema
	done             map[[2]*schema][]Change // A pair in hand has none, which ends a cycle.
}

func compareSchemas(path string, was, now json.RawMessage, isResult bool) []Change {
	c := comparison{oldRoot: new(schema), newRoot: new(schema), anything: new(schema), isResult: isResult, done: map[[2]*schema][]Change{}}
	for _, side := range []struct {
		text json.RawMessage
		root *schema
	}{{was, c.oldRoot}, {now, c.newRoot}} {
		if err := json.Unmarshal(side.text, side.root); err != nil && side.text != nil {
			return []Change{{Breaking: true, Path: path, What: "changed, and cannot be compared: " + err.Error()}}
		}
	}
	return under(path, c.compare(c.oldRoot, c.newRoot))
}

func under(path string, changes []Change) []Change {
	changes = slices.Clone(changes)
	for i := range changes {
		changes[i].Path = path + changes[i].Path
	}
	return changes
}

func breaks(changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.Breaking })
}

// flow returns a pair as what the sender may send and what the receiver takes. It is its own inverse.
func flow[T any](c *comparison, was, now T) (sent, taken T) {
	if c.isResult {
		return now, was
	}
	return was, now
}

// misfit is the change by which something that may be sent is not taken.
func (c *comparison) misfit(what string) Change {
	if c.isResult {
		return Change{Breaking: true, What: "may now be " + what}
	}
	return Change{Breaking: true, What: "may no longer be " + what}
}

// compare finds, for each alternative that may be sent, the closest one that takes it.
func (c *comparison) compare(was, now *schema) (changes []Change) {
	was, now = cmp.Or(was, c.anything), cmp.Or(now, c.anything)
	if changes, done := c.done[[2]*schema{was, now}]; done {
		return changes
	}
	c.done[[2]*schema{was, now}] = nil
	sent, taken := flow(c, alternatives(c.oldRoot, was), alternatives(c.newRoot, now))
	for _, s := range sent {
		closest, fitted := []Change{c.misfit(cmp.Or(s.kind, "of any type"))}, false
		for _, t := range taken {
			if t.kind != "" && t.kind != s.kind && (t.kind != "number" || s.kind != "integer") {
				continue
			}
			if found := c.compareKeywords(flow(c, s, t)); !fitted || breaks(closest) && !breaks(found) {
				closest, fitted = found, true
			}
		}
		for _, change := range closest {
			if !slices.Contains(changes, change) && (len(changes) < maxChanges || change.Breaking && !breaks(changes)) {
				changes = append(changes, change)
			}
		}
	}
	c.done[[2]*schema{was, now}] = changes
	return changes
}

// An alternative is one type that a value may have, with the keywords that then apply.
type alternative struct {
	*schema
	kind string
}

// alternatives unfolds references, unions and lists of types.
func alternatives(root, s *schema) (found []alternative) {
	queue := []*schema{s}
	for i := 0; i < len(queue) && i < maxAlternatives; i++ {
		switch s := queue[i]; {
		case s == nil:
		case resolve(root, s.Ref) != nil:
			queue = append(queue, resolve(root, s.Ref))
		case len(s.Properties) == 0 && len(s.AnyOf)+len(s.OneOf) > 0:
			queue = slices.Concat(queue, s.AnyOf, s.OneOf)
		case len(s.Properties) == 0 && len(s.AllOf) == 1:
			queue = append(queue, s.AllOf[0])
		case len(s.Types) > 0:
			for _, kind := range s.Types {
				found = append(found, alternative{s, kind})
			}
		case s.Type == "" && s == root:
			found = append(found, alternative{s, "object"})
		default:
			found = append(found, alternative{s, s.Type})
		}
	}
	return found
}

func resolve(root *schema, ref string) *schema {
	if ref == "#" {
		return root
	}
	return cmp.Or(root.Defs[strings.TrimPrefix(ref, "#/$defs/")], root.Definitions[strings.TrimPrefix(ref, "#/definitions/")])
}

func (c *comparison) compareKeywords(was, now alternative) []Change {
	sent, taken := flow(c, was, now)
	if sent.kind == "null" {
		return nil
	}
	changes := slices.Concat(c.compareValues(sent.schema, taken.schema), c.compareBounds(sent.schema, taken.schema), c.compareProperties(was.schema, now.schema))
	changes = append(changes, under("[]", c.compare(was.Items, now.Items))...)
	// A new rule of these kinds cannot be shown to be safe.
	for keyword, rule := range opaqueRules(taken.schema) {
		if !reflect.DeepEqual(rule, opaqueRules(sent.schema)[keyword]) {
			changes = append(changes, Change{Breaking: true, What: "its " + keyword + " changed"})
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.What, b.What)) })
	return changes
}

// opaqueRules returns the keywords of a schema whose effect is not worked out.
func opaqueRules(s *schema) map[string]any {
	rules := map[string]any{
		"$ref": s.Ref, "pattern": s.Pattern, "format": s.Format, "multipleOf": s.MultipleOf, "uniqueItems": s.UniqueItems,
		"allOf": s.AllOf, "anyOf": s.AnyOf, "oneOf": s.OneOf, "not": s.Not, "if": s.If, "then": s.Then, "else": s.Else,
		"prefixItems": s.PrefixItems, "items": s.ItemsArray, "contains": s.Contains, "patternProperties": s.PatternProperties,
		"propertyNames": s.PropertyNames, "dependentRequired": s.DependentRequired, "dependentSchemas": s.DependentSchemas,
	}
	maps.DeleteFunc(rules, func(_ string, rule any) bool { return reflect.ValueOf(rule).IsZero() })
	return rules
}

func (c *comparison) compareValues(sent, taken *schema) (changes []Change) {
	values := func(s *schema) (texts []string) {
		all := s.Enum
		if s.Const != nil {
			all = []any{*s.Const}
		}
		for _, value := range all {
			text, _ := jsontext.Marshal(value) // It came as JSON.
			texts = append(texts, string(text))
		}
		return texts
	}
	possible, allowed := values(sent), values(taken)
	if allowed != nil && possible == nil {
		return []Change{c.misfit("other than " + strings.Join(allowed, ", "))}
	}
	slices.Sort(allowed)
	for _, value := range possible {
		if _, found := slices.BinarySearch(allowed, value); allowed != nil && !found {
			changes = append(changes, c.misfit(value))
		}
	}
	return changes
}

func (c *comparison) compareBounds(sent, taken *schema) (changes []Change) {
	count := func(n *int) *float64 {
		if n == nil {
			return nil
		}
		return new(float64(*n))
	}
	for _, b := range []struct {
		what        string
		sent, taken *float64
		sign        float64 // 1 for an upper bound
	}{
		{"below %g", sent.Minimum, taken.Minimum, -1},
		{"above %g", sent.Maximum, taken.Maximum, 1},
		{"%g or less", sent.ExclusiveMinimum, taken.ExclusiveMinimum, -1},
		{"%g or more", sent.ExclusiveMaximum, taken.ExclusiveMaximum, 1},
		{"shorter than %g characters", count(sent.MinLength), count(taken.MinLength), -1},
		{"longer than %g characters", count(sent.MaxLength), count(taken.MaxLength), 1},
		{"fewer than %g items", count(sent.MinItems), count(taken.MinItems), -1},
		{"more than %g items", count(sent.MaxItems), count(taken.MaxItems), 1},
		{"fewer than %g members", count(sent.MinProperties), count(taken.MinProperties), -1},
		{"more than %g members", count(sent.MaxProperties), count(taken.MaxProperties), 1},
	} {
		if b.taken != nil && (b.sent == nil || (*b.sent-*b.taken)*b.sign > 0) {
			changes = append(changes, c.misfit(fmt.Sprintf(b.what, *b.taken)))
		}
	}
	return changes
}

func (c *comparison) compareProperties(was, now *schema) (changes []Change) {
	names := slices.Concat(slices.Collect(maps.Keys(was.Properties)), slices.Collect(maps.Keys(now.Properties)), was.Required, now.Required)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		before, after := was.Properties[name], now.Properties[name]
		wasRequired, isRequired := slices.Contains(was.Required, name), slices.Contains(now.Required, name)
		var found []Change
		switch {
		case before != nil && after == nil:
			found = []Change{{Breaking: true, What: "was removed"}}
		case isRequired && !wasRequired && !c.isResult:
			found = []Change{{Breaking: true, What: "is now required"}}
		case wasRequired && !isRequired:
			found = []Change{{Breaking: c.isResult, What: "is now optional"}}
		case before == nil && after != nil:
			found = []Change{{What: "was added"}}
		}
		if before != nil && after != nil {
			found = append(found, c.compare(before, after)...)
		}
		changes = append(changes, under("."+name, found)...)
	}
	isClosed := func(s *schema) bool { return s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil }
	switch {
	case isClosed(now) && !isClosed(was) && !c.isResult:
		changes = append(changes, Change{Breaking: true, What: "no longer takes other members"})
	case !isClosed(now) && !isClosed(was):
		changes = append(changes, under(".*", c.compare(was.AdditionalProperties, now.AdditionalProperties))...)
	}
	return changes
}
