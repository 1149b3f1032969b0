package provider

import (
	"testing"

	"github.com/triptych/triptych/provider/lesson"
)

func TestARequestDoesNotDependOnTheOneBefore(t *testing.T) {
	newClient := func() *Client {
		client, err := New(Config{Model: "m", BaseURL: "http://endpoint.test"})
		if err != nil {
			t.Fatal(err)
		}
		return client
	}
	used := newClient()
	for _, result := range []Message{
		{ToolCallID: "a", Content: `one "<b>"`},
		{ToolCallID: "a", Content: `one "<b>"`},
		{ToolCallID: "b", Content: `one "<b>"`},
		{ToolCallID: "b", Content: "edited"},
		{ToolCallID: "b", Content: "edited", Images: []Image{{MIME: "image/png", Data: []byte("png")}}},
	} {
		result.Role = RoleTool
		req := Request{Messages: []Message{
			{Role: RoleUser, Content: "Read."}, {Role: RoleAssistant, ToolCalls: []ToolCall{{result.ToolCallID, "read", "{}"}}}, result,
		}}
		for _, api := range []API{APIResponses, APIResponses, APIChat, APIChat, APIResponses} {
			encode := func(c *Client) string {
				p := c.plan(lesson.Set{lesson.API + string(api)})
				body, err := p.format.encode(p, p.prepare(req))
				if err != nil {
					t.Fatal(err)
				}
				return string(body)
			}
			if got, want := encode(used), encode(newClient()); got != want {
				t.Errorf("the request is\n%s\nand on a new client\n%s", got, want)
			}
		}
	}
}
