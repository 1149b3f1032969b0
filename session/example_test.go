package session_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
)

// adder stands in for a model: it calls add if that is offered, and repeats the result.
func adder() (model provider.Provider, stop func()) {
	endpoint, stop := providertest.Start(providertest.Func(func(r providertest.Request) providertest.Reply {
		switch {
		case r.Messages[len(r.Messages)-1].Role == provider.RoleTool:
			return providertest.Text("It is ", r.Last(), ".")
		case len(r.Tools) > 0 && r.Tools[0].Name == "add":
			return providertest.Calls(providertest.Call{Name: "add", Arguments: `{"a":2,"b":3}`})
		}
		return providertest.Text(fmt.Sprint("I was offered ", r.ToolNames(), "."))
	}))
	return endpoint.Client(), stop
}

type terms struct {
	A int `json:"a"`
	B int `json:"b"`
}

func add(_ context.Context, in terms) (int, error) { return in.A + in.B, nil }

func whoami(ctx context.Context, _ struct{}) (string, error) { return mcpconn.UserOf(ctx), nil }

// exampleAgent is the agent of the package's own example.
func exampleAgent() (agent session.Agent, stop func()) {
	model, stopModel := adder()
	hub, err := mcpconn.OpenHub(context.Background(), mcpconn.Options{},
		mcpconn.FuncServer("own", mcpconn.Func("add", "Add two numbers", add), mcpconn.Func("whoami", "Name the user", whoami)))
	if err != nil {
		log.Panic(err)
	}
	return session.Agent{Model: model, Hub: hub}, func() { _ = hub.Close(); stopModel() }
}

// Build an agent, open a conversation for a user, and chat with all, some or no
// tools. The hub takes other servers the same way, and toolsets: see package builtin.
func Example() {
	model, stop := adder()
	defer stop()
	ctx := context.Background()

	functions := mcpconn.FuncServer("own", mcpconn.Func("add", "Add two numbers", add), mcpconn.Func("whoami", "Name the user", whoami))
	hub, err := mcpconn.OpenHub(ctx, mcpconn.Options{}, functions)
	if err != nil {
		log.Panic(err)
	}
	defer hub.Close()
	agent := session.Agent{Model: model, Hub: hub, SystemPrompt: "Be brief."}
	chat, err := agent.Open(session.ConversationOptions{User: "ada"})
	if err != nil {
		log.Panic(err)
	}

	fmt.Println(chat.Chat(ctx, "What is 2 + 3?"))
	some, err := chat.Send(ctx, session.Prompt{Text: "Again?", Tools: []string{"who*"}}, nil)
	fmt.Println(some.Text, err)
	none, err := chat.Send(ctx, session.Prompt{Text: "And now?", Tools: []string{}}, nil)
	fmt.Println(none.Text, err)
	// Output:
	// It is 5. <nil>
	// I was offered [whoami]. <nil>
	// I was offered []. <nil>
}

// Range over a turn's events.
func ExampleConversation_Events() {
	agent, stop := exampleAgent()
	defer stop()
	chat, _ := agent.Open(session.ConversationOptions{})

	for event, err := range chat.Events(context.Background(), session.Prompt{Text: "What is 2 + 3?"}) {
		if err != nil {
			log.Panic(err)
		}
		switch event := event.(type) {
		case session.TextDelta:
			fmt.Print(event.Text)
		case session.Updated:
			if call := event.Entry.Tool; call != nil && event.Entry.Status == session.StatusDone {
				fmt.Println(call.Name, call.Arguments, "gave", event.Entry.Message.Content)
			}
		}
	}
	// Output:
	// add {"a":2,"b":3} gave 5
	// It is 5.
}

// Call a tool directly, with no model.
func ExampleConversation_Call() {
	agent, stop := exampleAgent()
	defer stop()
	ctx := context.Background()
	chat, _ := agent.Open(session.ConversationOptions{User: "ada"})

	entry, err := chat.Call(ctx, "whoami", nil, nil)
	fmt.Println(entry.Message.Content, err)
	_, err = chat.Call(ctx, "subtract", json.RawMessage(`{"a":2,"b":3}`), nil)
	fmt.Println(errors.Is(err, mcpconn.ErrUnknownTool))
	// Output:
	// ada <nil>
	// true
}

// Make each model call yourself, and answer the pending calls by hand.
func ExampleMessages() {
	model, stop := adder()
	defer stop()
	ctx := context.Background()

	var messages session.Messages
	messages.AddSystem("Be brief.")
	messages.AddUser("What is 2 + 3?")
	reply, err := model.Chat(ctx, provider.Request{
		Messages:    messages,
		Tools:       []provider.Tool{{Name: "add", Parameters: []byte(`{"type":"object"}`)}},
		Temperature: new(0.2),
		Params:      map[string]json.RawMessage{"seed": []byte("7")},
	}, nil)
	if err != nil {
		log.Panic(err)
	}
	messages.Add(reply.Message)

	for _, call := range messages.Pending() {
		fmt.Println(call.Name, call.Arguments)
		messages.AddResult(call.ID, "5")
	}
	reply, err = model.Chat(ctx, provider.Request{Messages: messages}, nil)
	fmt.Println(reply.Message.Content, err)
	// Output:
	// add {"a":2,"b":3}
	// It is 5. <nil>
}
