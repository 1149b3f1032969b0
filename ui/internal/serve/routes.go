package serve

import (
	_ "embed" // for the description
	"net/http"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/mcpconn/builtin/backend"
)

type route struct {
	pattern string
	handle  func(*call) error
	public  bool // it needs no key
}

// answers makes a handler of a function whose result is the reply.
func answers[T any](result func(*call) (T, error)) func(*call) error {
	return func(c *call) error {
		value, err := result(c)
		if err != nil {
			return err
		}
		return c.reply(http.StatusOK, value)
	}
}

type removal struct {
	Removed bool `json:"removed"`
}

func removes(remove func(*call) error) func(*call) error {
	return answers(func(c *call) (removal, error) { return removal{true}, remove(c) })
}

func (h *Handler) routes() []route {
	routes := []route{
		{"GET /health", answers(health), true},
		{"GET /openapi.json", answers(description), true},
		{"POST /mcp", h.serveMCP, false},
		{"GET /mcp", h.serveMCP, false},
		{"DELETE /mcp", h.serveMCP, false},
	}
	for pattern, handle := range map[string]func(*call) error{
		"GET /tools/list":     answers(h.listTools),
		"POST /tools/execute": answers(h.executeTool),

		"POST /llm/create":       h.complete,
		"POST /chat/completions": h.complete,
		"GET /models":            answers(h.listModels),

		"POST /memory/{id}/items":          answers(addItem),
		"GET /memory/{id}/items":           answers(listItems),
		"DELETE /memory/{id}/items":        removes(clearItems),
		"DELETE /memory/{id}/items/{item}": removes(removeItem),
		"GET /memory/{id}/search":          answers(searchItems),

		"GET /knowledge":                              answers(listBases),
		"DELETE /knowledge/{id}":                      removes(removeBase),
		"POST /knowledge/{id}/documents":              answers(addDocument),
		"GET /knowledge/{id}/documents":               answers(listDocuments),
		"DELETE /knowledge/{id}/documents/{document}": removes(removeDocument),
		"POST /knowledge/{id}/embed":                  answers(embedBase),
		"POST /knowledge/{id}/query":                  answers(h.askBases),
		"GET /knowledge/{id}/search":                  answers(searchBases),

		"GET /data":               answers(listSets),
		"DELETE /data/{id}":       removes(removeSet),
		"POST /data/{id}/records": answers(addRecords),
		"POST /data/{id}/files":   answers(importFile),
		"POST /data/{id}/embed":   answers(embedSet),
		"POST /data/{id}/query":   answers(querySets),
		"GET /data/{id}/search":   answers(searchSets),
	} {
		routes = append(routes, route{pattern: strings.Replace(pattern, " ", " "+backend.Prefix, 1), handle: handle})
	}
	return routes
}

func health(*call) (map[string]string, error) { return map[string]string{"status": "ok"}, nil }

//go:embed openapi.yaml
var openAPI []byte

func description(*call) (document map[string]any, err error) {
	err = yaml.Unmarshal(openAPI, &document)
	return document, err
}
