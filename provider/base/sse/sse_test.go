package sse_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/triptych/triptych/provider/base/sse"
)

// readAll returns each event as "name|id|data".
func readAll(r io.Reader) (events []string, err error) {
	for reader := sse.NewReader(r); ; {
		event, err := reader.Next()
		if err != nil {
			return events, err
		}
		events = append(events, event.Name+"|"+reader.LastID()+"|"+string(event.Data))
	}
}

var streams = map[string][]string{
	"data: a\r\n":           {"||a"},
	"data: a\ndata:  b\n\n": {"||a\n b"},
	"\xef\xbb\xbfdata:a\r\rdata: b\r\n\r\ndata: c":    {"||a", "||b", "||c"},
	": ping\n\nevent: x\n\ndata:\n\ndata: a\n\n":      {"||a"},
	"id: 7\n\nevent: e\ndata: a\n\ndata: b\n\n":       {"e|7|a", "|7|b"},
	"event: a\ndata: {}\nevent: b\ndata: [DONE]\n":    {"a||{}", "b||[DONE]"},
	"data: {\"a\":\ndata: 1}\n\ndata: {}\ndata: {}":   {"||{\"a\":\n1}", "||{}", "||{}"},
	"{\"event\":1}\n\n{\n \"data\": 2\n}\n\n[1]\n[2]": {`||{"event":1}`, "||{\n \"data\": 2\n}", "||[1]", "||[2]"},
}

func TestEvents(t *testing.T) {
	for stream, want := range streams {
		if got, err := readAll(strings.NewReader(stream)); !slices.Equal(got, want) || !errors.Is(err, io.EOF) {
			t.Errorf("%q gave %q, %v; want %q", stream, got, err, want)
		}
	}
}

func TestAnEventDoesNotWaitForTheNext(t *testing.T) {
	for _, stream := range []string{"retry: 250\ndata: a\n\n", "retry: 250\rdata: a\r\r"} {
		reader := sse.NewReader(io.MultiReader(strings.NewReader(stream), readerFunc(func([]byte) (int, error) {
			t.Errorf("read past %q", stream)
			return 0, io.EOF
		})))
		if event, err := reader.Next(); err != nil || string(event.Data) != "a" || reader.Retry() != 250*time.Millisecond {
			t.Errorf("got %q, %v, retry %s", event.Data, err, reader.Retry())
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestAnEndlessLineIsRefused(t *testing.T) {
	block := []byte(strings.Repeat("x", 1<<20))
	endless := readerFunc(func(p []byte) (int, error) { return copy(p, block), nil })
	if events, err := readAll(io.MultiReader(strings.NewReader("data: "), endless)); len(events) > 0 || !errors.Is(err, sse.ErrTooLarge) {
		t.Errorf("got %d events, %v", len(events), err)
	}
}

// FuzzFraming holds that where the network cuts a stream makes no difference.
func FuzzFraming(f *testing.F) {
	for stream := range streams {
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		whole, _ := readAll(strings.NewReader(stream))
		for _, cut := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.DataErrReader} {
			if got, _ := readAll(cut(strings.NewReader(stream))); !slices.Equal(got, whole) {
				t.Fatalf("whole: %q\nin pieces: %q", whole, got)
			}
		}
	})
}
