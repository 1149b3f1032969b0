package serve

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/providertest"
)

// operations returns the served description's, by "METHOD path".
func operations(s *site) (document gjson.Result, byPattern map[string]gjson.Result) {
	document, byPattern = gjson.Parse(s.as("", "GET /openapi.json", "").body), map[string]gjson.Result{}
	for path, item := range document.Get("paths").Map() {
		for method, operation := range item.Map() {
			if method != "parameters" {
				byPattern[strings.ToUpper(method)+" "+path] = operation
			}
		}
	}
	return document, byPattern
}

func TestTheDescriptionHasExactlyTheRoutes(t *testing.T) {
	s := newSite(t, Options{})
	_, described := operations(s)
	var served []string
	for _, route := range s.routes() {
		served = append(served, route.pattern)
		if public := described[route.pattern].Get("security").Raw == "[]"; public != route.public {
			t.Errorf("%s is described as public: %v", route.pattern, public)
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(served)), slices.Sorted(maps.Keys(described))); diff != "" {
		t.Error(diff)
	}
}

func TestEveryRouteAnswersAsDescribed(t *testing.T) {
	s := newSite(t, Options{Model: providertest.New(t).Client(), Answer: func(context.Context, string, string) (string, error) { return "Bleed it [1].", nil }})
	s.fill()
	document, untried := operations(s)
	const chat = `{"messages":[{"role":"user","content":"hi"}]}`
	for _, c := range [][2]string{
		{"GET /health"}, {"GET /openapi.json"},
		{"POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`}, {"GET /mcp"}, {"DELETE /mcp"},
		{"GET tools/list"}, {"POST tools/execute", `{"tool_name":"memory.search","arguments":{"query":"nights"}}`},
		{"POST llm/create", chat}, {"POST chat/completions", chat}, {"GET models"},
		{"POST memory/default/items", `{"content":"Works nights"}`}, {"GET memory/default/items"}, {"GET memory/default/search?query=nights"},
		{"DELETE memory/default/items/1"}, {"DELETE memory/default/items"},
		{"POST knowledge/kb/documents", `{"name":"b.md","content":"x"}`}, {"GET knowledge"}, {"GET knowledge/kb/documents"}, {"POST knowledge/kb/embed"},
		{"GET knowledge/kb/search?query=casing"}, {"POST knowledge/kb/query", `{"question":"casing?"}`}, {"DELETE knowledge/kb/documents/1"}, {"DELETE knowledge/kb"},
		{"POST data/flows/records", `{"data":{"site":"Bergen"}}`}, {"POST data/flows/files", "Title\n\nsite,flow\nA,1\n"}, {"GET data"}, {"POST data/flows/embed"},
		{"POST data/flows/query", `{"query":"SELECT * FROM flows"}`}, {"GET data/flows/search?query=oslo"}, {"DELETE data/flows"},
	} {
		answer := s.do(c[0], c[1])
		_, pattern := s.mux.Handler(answer.Request)
		operation := untried[pattern]
		delete(untried, pattern)
		response := operation.Get("responses.200")
		if !response.Exists() {
			response = document.Get("components.responses.Error")
		} else if answer.StatusCode != http.StatusOK {
			t.Errorf("%s: %d %s", c[0], answer.StatusCode, answer.body)
		}
		conforms(t, c[0], document, response, answer.body)
		if request := operation.Get("requestBody"); request.Get("content.application/json").Exists() {
			conforms(t, c[0], document, request, c[1])
		}
	}
	if len(untried) > 0 {
		t.Errorf("never tried: %v", slices.Sorted(maps.Keys(untried)))
	}
}

// conforms checks a body against the JSON schema of a described request or response.
func conforms(t *testing.T, name string, document, described gjson.Result, body string) {
	t.Helper()
	text := `{"$defs":` + document.Get("components.schemas").Raw + `,"allOf":[` + described.Get("content.application/json.schema").Raw + `]}`
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(strings.ReplaceAll(text, "#/components/schemas/", "#/$defs/")), &schema); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	for _, own := range schema.Defs {
		own.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}} // A field that we send must be described.
	}
	resolved, err := schema.Resolve(nil)
	if err == nil {
		err = resolved.Validate(gjson.Parse(body).Value())
	}
	if err != nil {
		t.Errorf("%s: %v\n%s", name, err, body)
	}
}
