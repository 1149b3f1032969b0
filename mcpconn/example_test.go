package mcpconn_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/mark3labs/mcp-go/server"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
)

// pumpServer stands in for somebody's MCP server.
func pumpServer() *httptest.Server {
	type reading struct {
		Point string `json:"point"`
	}
	get := mcpconn.Func("dp-get", "Read a data point", func(_ context.Context, in reading) (map[string]float64, error) {
		if in.Point != "P2.FLOW" {
			return nil, errors.New("no such point")
		}
		return map[string]float64{"value": 14.4}, nil
	})
	return httptest.NewServer(server.NewStreamableHTTPServer(mcpconn.FuncServer("plant", get).InProcess))
}

// Connect to an endpoint, list its tools in both forms, call one, and close.
func Example() {
	plant := pumpServer()
	defer plant.Close()
	ctx := context.Background()

	endpoint, err := mcpconn.ParseEndpoint(plant.URL + "/mcp") // or "./server.py", or a command line
	if err != nil {
		log.Panic(err)
	}
	conn, err := mcpconn.Connect(ctx, endpoint, mcpconn.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer conn.Close()

	tools := conn.Tools()
	fmt.Println(tools[0].Name, json.Valid(tools[0].Raw)) // Raw is the server's own definition
	forModel, _ := json.Marshal(session.ToolsFor(tools))
	fmt.Printf("%.47s…\n", forModel)

	fmt.Println(conn.CallText(ctx, "dp-get", map[string]string{"point": "P2.FLOW"}))

	result, err := conn.Call(ctx, mcpconn.Call{Tool: "dp-get", Arguments: []byte(`{"point":"P9"}`)})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(result.IsError, result.Content[0].Type, result.Text())
	// Output:
	// dp-get true
	// [{"type":"function","function":{"name":"dp-get"…
	// {"value":14.4} <nil>
	// true text no such point
}

// Make a tool from a typed function.
func ExampleFunc() {
	type conversion struct {
		Celsius float64 `json:"celsius" jsonschema:"the temperature to convert"`
		Round   bool    `json:"round,omitempty"`
	}
	convert := mcpconn.Func("to.fahrenheit", "Convert a temperature", func(_ context.Context, in conversion) (float64, error) {
		return in.Celsius*9/5 + 32, nil
	})

	ctx := context.Background()
	conn, err := mcpconn.Connect(ctx, mcpconn.FuncServer("units", convert), mcpconn.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer conn.Close()

	var schema struct{ Required []string }
	_ = json.Unmarshal(conn.Tools()[0].InputSchema, &schema)
	fmt.Println(conn.Tools()[0].Alias, schema.Required)
	fmt.Println(conn.CallText(ctx, "to_fahrenheit", conversion{Celsius: 100}))
	// Output:
	// to_fahrenheit [celsius]
	// 212 <nil>
}

// Tell a tool's own failure from a server that is away.
func Example_errors() {
	plant := pumpServer()
	ctx := context.Background()
	conn, err := mcpconn.Connect(ctx, mcpconn.Server{Name: "plant", URL: plant.URL}, mcpconn.Options{})
	if err != nil {
		log.Panic(err)
	}
	_, err = conn.CallText(ctx, "dp-get", map[string]string{"point": "P9"})
	if failure, ok := errors.AsType[*mcpconn.ToolError](err); ok {
		fmt.Println("the tool says:", failure.Message)
	}
	_ = conn.Close()
	plant.Close()

	_, err = mcpconn.OpenHub(ctx, mcpconn.Options{}, mcpconn.Server{Name: "plant", URL: plant.URL})
	fmt.Println(errors.Is(err, mcpconn.ErrUnreachable), errors.Is(err, mcpconn.ErrUnauthorized))
	// Output:
	// the tool says: no such point
	// true false
}
