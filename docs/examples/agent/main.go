// Command agent answers a question with a model, an MCP server, a Go function
// and a memory, through the library alone.
//
//	go run ./docs/examples/agent -mcp 'go run ./docs/examples/plant' 'Why is pump 2 alarming?'
//
// The model's key and address come from the environment or from .env. With
// TRIPTYCH_BASE_URL and TRIPTYCH_API_KEY there, the memory is on that backend.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
)

func main() {
	model := flag.String("model", "gpt-4o-mini", "the model, or provider/model")
	endpoint := flag.String("mcp", "", "an MCP server's URL, script or command line")
	user := flag.String("user", "", "whose memory to use")
	flag.Parse()
	if err := run(*model, *endpoint, *user, strings.Join(flag.Args(), " ")); err != nil {
		log.Fatal(err)
	}
}

type flow struct {
	CubicMetres float64 `json:"cubic_metres_per_hour"`
}

func litresPerSecond(_ context.Context, in flow) (float64, error) { return in.CubicMetres / 3.6, nil }

func run(modelName, endpoint, user, question string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	getenv, err := provider.DotEnv(".env")
	if err != nil {
		return err
	}
	model, err := provider.New(provider.Config{Model: modelName, Getenv: getenv})
	if err != nil {
		return err
	}
	server, err := mcpconn.ParseEndpoint(endpoint)
	if err != nil {
		return err
	}
	toolsets := builtin.Local("agent-data", builtin.Options{})
	if url := getenv("TRIPTYCH_BASE_URL"); url != "" {
		if toolsets, err = builtin.Backend(url, getenv("TRIPTYCH_API_KEY"), builtin.Options{}); err != nil {
			return err
		}
	}
	defer toolsets.Close()
	units := mcpconn.FuncServer("units", mcpconn.Func("litres_per_second", "Convert a flow", litresPerSecond))
	hub, err := mcpconn.OpenHub(ctx, mcpconn.Options{}, server, units, toolsets.Memory(""))
	if err != nil {
		return err
	}
	defer hub.Close()

	agent := session.Agent{Model: model, Hub: hub, Rules: session.Rules{AllowAll: true, Deny: []string{"dp-set"}}}
	chat, err := agent.Open(session.ConversationOptions{User: user})
	if err != nil {
		return err
	}
	answer, err := chat.Chat(ctx, question)
	if err == nil {
		fmt.Println(answer)
	}
	return err
}
