package builtin_test

import (
	"context"
	"fmt"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin"
	"github.com/triptych/triptych/mcpconn/builtin/native"
	"github.com/triptych/triptych/session"
)

// Give an agent toolsets in a folder. Each user's conversations have their own memory.
func ExampleLocal() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	ctx := context.Background()

	toolsets := builtin.Local(dir, builtin.Options{})
	defer toolsets.Close()
	hub, err := mcpconn.OpenHub(ctx, mcpconn.Options{}, toolsets.Memory(""), native.Server(native.Options{Dir: dir}))
	if err != nil {
		log.Panic(err)
	}
	defer hub.Close()
	agent := session.Agent{Hub: hub} // with a Model, that would make these calls

	ada, _ := agent.Open(session.ConversationOptions{User: "ada"})
	if _, err := ada.Call(ctx, "memory.add", []byte(`{"content":"Likes tea."}`), nil); err != nil {
		log.Panic(err)
	}
	for _, user := range []string{"ada", "alan"} {
		chat, _ := agent.Open(session.ConversationOptions{User: user})
		found, err := chat.Call(ctx, "memory.search", []byte(`{"query":"tea"}`), nil)
		fmt.Println(user, strings.Contains(found.Message.Content, "Likes tea."), err)
	}
	// Output:
	// ada true <nil>
	// alan false <nil>
}

// Fill a knowledge base and a data set from files, and offer both as tools.
func ExampleToolsets_AddDocuments() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	ctx := context.Background()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			log.Panic(err)
		}
		return path
	}

	toolsets := builtin.Local(filepath.Join(dir, "stores"), builtin.Options{})
	defer toolsets.Close()
	skipped, err := toolsets.AddDocuments(ctx, "manuals", write("pump.md", "Grease the pump monthly."), write("empty.md", ""))
	fmt.Println(slices.Collect(maps.Values(skipped)), err)
	fmt.Println(toolsets.AddTable(ctx, "flows", write("flows.csv", "pump,flow\nP1,40\nP2,1002\n")))

	hub, err := mcpconn.OpenHub(ctx, mcpconn.Options{}, toolsets.Knowledge("manuals"), toolsets.Data("flows"))
	if err != nil {
		log.Panic(err)
	}
	defer hub.Close()
	chat, _ := session.Agent{Hub: hub}.Open(session.ConversationOptions{})
	found, err := chat.Call(ctx, "knowledge.search", []byte(`{"query":"grease"}`), nil)
	fmt.Println(strings.Contains(found.Message.Content, "monthly"), err)
	found, err = chat.Call(ctx, "data.query", []byte(`{"query":"SELECT sum(flow) FROM flows"}`), nil)
	fmt.Println(strings.Contains(found.Message.Content, "1042"), err)
	// Output:
	// [it is empty] <nil>
	// 2 <nil>
	// true <nil>
	// true <nil>
}

// Run the same toolsets on a backend.
func ExampleBackend() {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { // stands in for `triptych serve`
		fmt.Println(r.URL.Path, "for", r.FormValue("client_id"))
		fmt.Fprint(w, `{"results":[{"id":1,"content":"Likes tea."}]}`)
	}))
	defer backend.Close()
	ctx := context.Background()

	toolsets, err := builtin.Backend(backend.URL, "the-backend's-key", builtin.Options{})
	if err != nil {
		log.Panic(err)
	}
	hub, err := mcpconn.OpenHub(ctx, mcpconn.Options{}, toolsets.Memory(""))
	if err != nil {
		log.Panic(err)
	}
	defer hub.Close()

	chat, _ := session.Agent{Hub: hub}.Open(session.ConversationOptions{User: "ada"})
	found, err := chat.Call(ctx, "memory.search", []byte(`{"query":"tea"}`), nil)
	fmt.Println(strings.Contains(found.Message.Content, "Likes tea."), err)
	// Output:
	// /api/v1/memory/default/search for ada
	// true <nil>
}
