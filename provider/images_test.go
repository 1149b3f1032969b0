package provider_test

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
)

func screenshot(t *testing.T, height int) provider.Image {
	t.Helper()
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 1, height))); err != nil {
		t.Fatal(err)
	}
	return provider.Image{MIME: "image/png", Data: file.Bytes()}
}

func TestARefusedImageDoesNotCostTheOthers(t *testing.T) {
	const place = "messages.0.content.1.image.source.base64.data: "
	small, tall, later := screenshot(t, 10), screenshot(t, 8001), screenshot(t, 20)
	type row struct {
		message string
		kept    []provider.Image
	}
	cases(t, map[string]row{
		"too tall":          {place + "At least one of the image dimensions exceed max allowed size: 8000 pixels", []provider.Image{small}},
		"too tall for many": {place + "At least one of the image dimensions exceed max allowed size for many-image requests: 2000 pixels", []provider.Image{small}},
		"unreadable":        {"Could not process image", nil},
		"by another rule":   {"The image has more than 33177600 pixels", nil},
	}, func(t *testing.T, r row) {
		client, server := at(t, "anthropic", "", refusal(400, r.message), providertest.Text("ok"), providertest.Text("ok"))
		req := hello()
		req.Messages[0].Images = []provider.Image{small, tall}
		req.Messages = append(req.Messages, chat(t, client, req).Message, provider.Message{Role: provider.RoleUser, Images: []provider.Image{later}})
		chat(t, client, req)

		requests := server.Requests()
		equal(t, "requests", len(requests), 3)
		var seen []provider.Image
		for _, m := range requests[2].Messages {
			seen = append(seen, m.Images...)
		}
		equal(t, "images", seen, slices.Concat(r.kept, []provider.Image{later}))
		contains(t, requests[2].Messages[0].Content, "not shown: the endpoint refused it")
	})
}
