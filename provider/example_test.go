package provider_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
)

// Make one model call, and print the reply as it streams.
func Example() {
	endpoint, stop := providertest.Start(providertest.Text("Hel", "lo."))
	defer stop()

	model, err := provider.New(provider.Config{Model: "qwen3", BaseURL: endpoint.URL, APIKey: "sk-example"})
	if err != nil {
		log.Panic(err)
	}
	request := provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Content: "Hi"}}}
	reply, err := model.Chat(context.Background(), request, func(event provider.Event) {
		if delta, ok := event.(provider.TextDelta); ok {
			fmt.Println(delta.Text)
		}
	})
	fmt.Println(reply.Message.Content, reply.Finish, err)
	// Output:
	// Hel
	// lo.
	// Hello. stop <nil>
}

// The key comes from Config.APIKey, from the environment with Getenv: os.Getenv,
// or as here from the environment and then a file. Nothing is read unasked.
func ExampleDotEnv() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, ".env")
	_ = os.WriteFile(path, []byte("PLANT_MODEL_KEY=sk-example\n"), 0o600)

	getenv, err := provider.DotEnv(path)
	if err != nil {
		log.Panic(err)
	}
	model, err := provider.New(provider.Config{Model: "groq/llama", Getenv: getenv, KeyVar: "PLANT_MODEL_KEY"})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(model.Endpoint().HasKey, model.Endpoint().KeyVar)
	// Output: true PLANT_MODEL_KEY
}

// Tell kinds of failure apart.
func ExampleError() {
	endpoint, stop := providertest.Start(providertest.Fail(401, "Incorrect API key"))
	defer stop()

	request := provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Content: "Hi"}}}
	_, err := endpoint.Client().Chat(context.Background(), request, nil)
	fmt.Println(errors.Is(err, provider.ErrAuth), errors.Is(err, provider.ErrRateLimit))
	if failure, ok := errors.AsType[*provider.Error](err); ok {
		fmt.Println(failure.Status, failure.Message)
	}
	// Output:
	// true false
	// 401 Incorrect API key
}
