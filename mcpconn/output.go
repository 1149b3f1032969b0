package mcpconn

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// checkLimit ends the wait for a schema whose branches multiply.
const checkLimit = 2 * time.Second

// outputSchemas keeps each tool's output schema compiled, by the tool's name.
type outputSchemas struct{ byTool sync.Map }

type outputSchema struct {
	source   json.RawMessage
	compiled *jsonschema.Schema
	err      error
	refers   bool // only through references can branches multiply
}

// check says how a result departs from its tool's output schema, or returns "".
func (o *outputSchemas) check(tool Tool, result *Result) string {
	if tool.OutputSchema == nil || result.IsError {
		return ""
	}
	if result.Structured == nil {
		return "the tool has an output schema but returned no structured content"
	}
	schema := o.get(tool)
	if !schema.refers {
		return schema.check(result.Structured)
	}
	fault := make(chan string, 1)
	go func() { fault <- schema.check(result.Structured) }()
	select {
	case found := <-fault:
		return found
	case <-time.After(checkLimit):
		err := fmt.Errorf("it takes more than %s", checkLimit)
		o.byTool.Store(tool.Name, &outputSchema{source: tool.OutputSchema, err: err})
		return o.get(tool).check(nil)
	}
}

func (o *outputSchemas) get(tool Tool) *outputSchema {
	if kept, ok := o.byTool.Load(tool.Name); ok && bytes.Equal(kept.(*outputSchema).source, tool.OutputSchema) {
		return kept.(*outputSchema)
	}
	schema := &outputSchema{source: tool.OutputSchema}
	schema.refers = bytes.Contains(bytes.ToLower(schema.source), []byte(`ref"`)) || bytes.Contains(schema.source, []byte(`\u00`))
	schema.compiled, schema.err = compileSchema(tool.OutputSchema)
	o.byTool.Store(tool.Name, schema)
	return schema
}

func compileSchema(source json.RawMessage) (_ *jsonschema.Schema, err error) {
	defer func() { // as in check
		if recover() != nil {
			err = errors.New("the validator gave up on it")
		}
	}()
	const name = "tool:///outputSchema"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // no $ref reaches a file or the network
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		if compiled, err := regexp.Compile(pattern); err == nil {
			return compiled, nil
		}
		return regexp.Compile("") // JavaScript's patterns can do more than Go's, which is no fault of the result
	})
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
}

func (s *outputSchema) check(structured json.RawMessage) (fault string) {
	defer func() { // the validator panics on a number such as 1e999999999
		if recover() != nil {
			fault = "the output schema could not be checked: the validator gave up on this result"
		}
	}()
	if s.err != nil {
		return fmt.Sprintf("the output schema could not be checked: %.500s", strings.Join(strings.Fields(s.err.Error()), " "))
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(structured))
	if err == nil {
		err = s.compiled.Validate(value)
	}
	if err == nil {
		return ""
	}
	faults := err.Error()
	if _, rest, found := strings.Cut(faults, "\n- "); found { // the first line names only the schema
		faults = rest
	}
	return fmt.Sprintf("the structured content does not match the output schema: %.500s", strings.Join(strings.Fields(strings.ReplaceAll(faults, "\n- ", "; ")), " "))
}
