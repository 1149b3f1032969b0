package builtin_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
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
