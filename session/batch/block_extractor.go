package batch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/remote"
	"github.com/triptych/triptych/session/batch/internal/rowfile"
)

// extractor is an AgentResponseExtractorBlock: raw replies into flat columns.
type extractor struct {
	framework remote.Framework // If it has no name, each reply tells its own.
	column    string
	fields    []func(remote.Fields) json.RawMessage
	expand    bool
}

func readExtractorBlock(s *section, b *block, _ Options) {
	s.require("input_cols")
	b.reads, b.width = []column{s.oneColumn("input_cols")}, 1
	e := extractor{framework: s.doc.writers[strings.ToLower(b.reads[0].Name)], column: b.reads[0].Name, expand: s.boolean("expand_lists", true)}
	if s.get("agent_framework") != nil {
		e.framework = readFramework(s)
	}
	s.get("output_cols") // accepted, though the names come from the prefix
	prefix := cmp.Or(s.text("field_prefix"), b.name+"_")

	var names []string
	for _, field := range []struct {
		name      string
		byDefault bool
		kind      rowfile.Type
		pick      func(remote.Fields) json.RawMessage
	}{
		{"text", true, rowfile.TextType, func(f remote.Fields) json.RawMessage { return quoted(f.Text) }},
		{"session_id", false, rowfile.TextType, func(f remote.Fields) json.RawMessage { return quoted(f.SessionID) }},
		{"tool_trace", false, rowfile.JSONType, func(f remote.Fields) json.RawMessage { return f.ToolTrace }},
	} {
		if !s.boolean("extract_"+field.name, field.byDefault) {
			continue
		}
		if !e.expand {
			field.kind = rowfile.JSONType
		}
		names, e.fields = append(names, field.name), append(e.fields, field.pick)
		b.adds = append(b.adds, s.column("field_prefix", prefix+field.name, field.kind))
	}
	if len(e.fields) == 0 {
		s.fail("extract_text", "at least one of extract_text, extract_session_id and extract_tool_trace must be true")
	}
	b.meaning, b.derive = fingerprint(b.name, e.framework.Name, e.expand, names), e.derive
}

func quoted(text *string) json.RawMessage {
	if text == nil {
		return nil
	}
	return jsontext.Quote(*text)
}

func (e extractor) derive(row rowfile.Row) []outcome {
	text, err := textIn(row, e.column)
	if err != nil {
		return []outcome{{err: err}}
	}
	// A reply is JSON, or text that spells it, as in a CSV file.
	if !json.Valid([]byte(text)) {
		return []outcome{{err: fmt.Errorf("column %q holds text, not a raw reply or a list of them", e.column)}}
	}
	cell := gjson.ParseBytes(rowfile.OneLine([]byte(text)))
	if !cell.IsArray() {
		return []outcome{e.extract(cell, fmt.Sprintf("column %q", e.column))}
	}
	var outcomes []outcome
	for i, item := range cell.Array() {
		outcomes = append(outcomes, e.extract(item, fmt.Sprintf("item %d of column %q", i+1, e.column)))
	}
	switch {
	case !e.expand:
		return []outcome{e.gather(outcomes)}
	case len(outcomes) == 0:
		return []outcome{{err: fmt.Errorf("column %q holds an empty list", e.column)}}
	}
	return outcomes
}

// extract reads one reply. A field that it lacks is null, but a reply with
// neither an answer nor a wanted field is some other framework's.
func (e extractor) extract(reply gjson.Result, what string) outcome {
	var fields remote.Fields
	if reply.IsObject() {
		fields = e.read(json.RawMessage(reply.Raw))
	}
	result := outcome{values: make([]json.RawMessage, len(e.fields))}
	for i, pick := range e.fields {
		result.values[i] = pick(fields)
	}
	if fields.Text == nil && !slices.ContainsFunc(result.values, func(value json.RawMessage) bool { return value != nil }) {
		result.err = fmt.Errorf("%s holds no answer where a %s reply has it", what, cmp.Or(e.framework.Name, strings.Join(remote.Names(), " or ")))
	}
	return result
}

// read picks a reply apart. With no framework named, it takes the one that finds an answer there, or else tool calls.
func (e extractor) read(reply json.RawMessage) (best remote.Fields) {
	if e.framework.Name != "" {
		return e.framework.Read(reply)
	}
	for _, framework := range remote.All() {
		if fields := framework.Read(reply); fields.Text != nil {
			return fields
		} else if fields.ToolTrace != nil {
			best = fields
		}
	}
	return best
}

// gather makes a list of each field, with null for an item that lacks it.
func (e extractor) gather(items []outcome) outcome {
	var all outcome
	for i := range e.fields {
		list := []byte{'['}
		for n, item := range items {
			if n > 0 {
				list = append(list, ',')
			}
			if item.values[i] == nil {
				item.values[i] = rowfile.Null()
			}
			list = append(list, item.values[i]...)
		}
		all.values = append(all.values, append(list, ']'))
	}
	for _, item := range items {
		all.err = errors.Join(all.err, item.err)
	}
	return all
}
