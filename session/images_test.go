package session_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
)

// noise returns a PNG that does not compress, of about width×height bytes.
func noise(seed byte, width, height int) []byte {
	picture := image.NewGray(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(picture.Pix)
	var out bytes.Buffer
	_ = png.Encode(&out, picture)
	return out.Bytes()
}

// camera returns an agent whose every echo gives the next of a series of images.
func camera(t *testing.T, model *providertest.Server, width, height int) session.Agent {
	agent, shots := agentWith(t, model, echoTool()), byte(0)
	agent.MaxIterations = 100
	agent.Interceptors = []session.Interceptor{{Tool: func(ctx context.Context, call session.Entry, next session.ToolFunc) (*mcpconn.Result, error) {
		if call.Tool.Name != "echo" {
			return next(ctx)
		}
		shots++
		return mcpconn.ParseResult(fmt.Appendf(nil, `{"content":[{"type":"image","mimeType":"image/png","data":%q}]}`,
			base64.StdEncoding.EncodeToString(noise(shots, width, height))))
	}}}
	return agent
}

func imagesIn(r providertest.Request) (images [][]byte) {
	for _, m := range r.Messages {
		for _, image := range m.Images {
			images = append(images, image.Data)
		}
	}
	return images
}

const shoot = `echo {"text":""}`

func TestOnlyTheNewestImagesAreSentAndAnOlderOneCanBeSeenAgain(t *testing.T) {
	if testing.Short() {
		t.Skip("it is large")
	}
	const shots = 30
	askAgain := providertest.Func(func(r providertest.Request) providertest.Reply {
		return calling("read_result " + readHint.FindStringSubmatch(r.Results()[0])[1])
	})
	model := providertest.New(t, append(slices.Repeat([]providertest.Reply{calling(shoot)}, shots), askAgain, providertest.Text("ok"))...)
	wanted := provider.Image{MIME: "image/png", Data: noise(200, 9, 9)}
	if _, err := open(t, camera(t, model, 20, 20)).Send(t.Context(), session.Prompt{Text: "Find this.", Images: []provider.Image{wanted}}, nil); err != nil {
		t.Fatal(err)
	}
	requests, cacheMisses := model.Requests(), 0
	for n := 1; n <= shots; n++ {
		images := imagesIn(requests[n])
		if len(images) > 1+8 || !bytes.Equal(images[0], wanted.Data) || !bytes.Equal(images[len(images)-1], noise(byte(n), 20, 20)) {
			t.Fatalf("request %d has %d images, or lacks the user's or the newest", n, len(images))
		}
		if len(images) != len(imagesIn(requests[n-1]))+1 {
			cacheMisses++
		}
	}
	expect(t, "the requests that changed an earlier message", cacheMisses, 5)
	images := imagesIn(lastRequest(model))
	expect(t, "the first shot came again", bytes.Equal(images[len(images)-1], noise(1, 20, 20)), true)
}

func TestALargeImageIsScaledDownAndTheTraceKeepsIt(t *testing.T) {
	model := providertest.New(t, calling(shoot), providertest.Text("ok"))
	conv := open(t, camera(t, model, 4000, 10))
	send(t, conv, "go")
	config, _, err := image.DecodeConfig(bytes.NewReader(imagesIn(lastRequest(model))[0]))
	if err != nil || config.Width != 2000 || config.Height != 5 {
		t.Errorf("the model got %+v, %v", config, err)
	}
	expectIn(t, lastRequest(model).Results()[0], "4000×10 is shown at 2000×5")
	kept, err := mcpconn.ParseResult(ofKind(conv, session.KindResult)[0].Tool.Result)
	if err != nil || !bytes.Equal(kept.Content[0].Data, noise(1, 4000, 10)) {
		t.Errorf("the trace lost the image: %v", err)
	}
}

func TestALimitOnBytesSendsFewerImagesAndSpoilsNoLaterPrompt(t *testing.T) {
	if testing.Short() {
		t.Skip("it is large")
	}
	shots := 0
	model := providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
		switch {
		case len(r.Body) > 200_000:
			return providertest.Raw(413, "<html>413 Request Entity Too Large</html>")
		case shots < 10:
			shots++
			return calling(shoot)
		}
		return providertest.Text("ok")
	}))
	conv := open(t, camera(t, model, 200, 200))
	send(t, conv, "go")
	_, err := conv.Send(t.Context(), session.Prompt{Text: "And this?", Images: []provider.Image{{MIME: "image/png", Data: noise(0, 500, 500)}}}, nil)
	if err == nil || !strings.Contains(err.Error(), "the images in your message alone") {
		t.Errorf("got %v", err)
	}
	expect(t, "the next answer", send(t, conv, "Never mind.").Text, "ok")
}
