package serve

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/memory"
	"github.com/triptych/triptych/mcpconn/builtin/search"
	"github.com/triptych/triptych/provider/base/jsontext"
)

const (
	maxBodyBytes = 32 << 20
	// stallTimeout is how long a client may send, or take, nothing.
	stallTimeout = time.Minute
	defaultUser  = "default"
)

// A call is one request, with the tenant whose key it has.
type call struct {
	w   *response
	r   *http.Request
	ctx context.Context
	*tenant
}

// A response notes its status, and gives up on a client that has stopped reading.
type response struct {
	http.ResponseWriter
	status int
}

func (w *response) WriteHeader(status int) {
	w.status = status
	w.renew()
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(data []byte) (int, error) {
	w.status = cmp.Or(w.status, http.StatusOK)
	w.renew()
	return w.ResponseWriter.Write(data)
}

func (w *response) renew() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(stallTimeout)) // It fails once the client has gone.
}

// Flush sends what was written. A failure shows at the next write.
func (w *response) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() }

// A stallGuard lets a request's body take any time in all, as long as it keeps coming.
type stallGuard struct {
	io.ReadCloser
	control *http.ResponseController
	ended   bool
}

func (b *stallGuard) Read(data []byte) (int, error) {
	if !b.ended { // A deadline set after the end would cancel the request.
		_ = b.control.SetReadDeadline(time.Now().Add(stallTimeout))
	}
	n, err := b.ReadCloser.Read(data)
	if b.ended = err != nil; errors.Is(err, io.EOF) {
		_ = b.control.SetReadDeadline(time.Time{})
	}
	return n, err
}

// copyBody copies a body of at most limit bytes.
func (c *call) copyBody(to io.Writer, limit int64) error {
	size, err := c.r.ContentLength, error(nil)
	if size <= limit {
		size, err = io.Copy(to, io.LimitReader(bodyReader{c.r.Body}, limit+1))
	}
	if size <= limit {
		return err
	}
	return c.refuseBody(errkind.TooLarge.Errorf("the request is larger than %d MiB; send it in parts", limit>>20))
}

// refuseBody discards the rest of the body and returns reason. Most clients read no answer until they have sent everything.
func (c *call) refuseBody(reason error) error {
	const mostDrained = 256 << 20
	if c.r.Header.Get("Expect") == "" && c.r.ContentLength <= mostDrained {
		_, _ = io.CopyN(io.Discard, c.r.Body, mostDrained)
	}
	return reason
}

// A bodyReader blames a failed read on the client.
type bodyReader struct{ io.Reader }

func (b bodyReader) Read(data []byte) (int, error) {
	n, err := b.Reader.Read(data)
	if err != nil && !errors.Is(err, io.EOF) {
		err = errkind.Invalid.Errorf("the request was cut short: %w", err)
	}
	return n, err
}

// decode reads the body, a JSON object, into each of the targets.
func (c *call) decode(targets ...any) error {
	var body bytes.Buffer
	if err := c.copyBody(&body, maxBodyBytes); err != nil {
		return err
	}
	text := bytes.TrimSpace(bytes.TrimPrefix(body.Bytes(), []byte("\ufeff")))
	if !bytes.HasPrefix(text, []byte("{")) {
		return errkind.Invalid.Errorf("the body must be a JSON object")
	}
	for _, target := range targets {
		err := json.Unmarshal(text, target)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			field := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
			return errkind.Invalid.Errorf("%s has a JSON %s where %s belongs", field, wrong.Value, kindName(wrong.Type))
		}
		if _, ok := errors.AsType[*json.SyntaxError](err); ok {
			return errkind.Invalid.Errorf("the body is not valid JSON: %w", err)
		}
		if err != nil {
			return errkind.Invalid.Errorf("%w", err)
		}
	}
	return nil
}

func kindName(t reflect.Type) string {
	names := map[reflect.Kind]string{
		reflect.String: "a string", reflect.Slice: "an array", reflect.Int: "a whole number", reflect.Float64: "a number", reflect.Bool: "true or false",
	}
	return cmp.Or(names[t.Kind()], "an object")
}

func (c *call) reply(status int, value any) error {
	var body bytes.Buffer
	if err := jsontext.NewEncoder(&body).Encode(value); err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	_, err := c.w.Write(body.Bytes())
	return err
}

func (c *call) id() string { return c.r.PathValue("id") }

// ids reads an {id} that may name several, with commas between them.
func (c *call) ids() []string { return strings.Split(c.id(), ",") }

func (c *call) param(name string) string { return c.r.URL.Query().Get(name) }

// number reads an optional whole number from the query.
func (c *call) number(name string) (int, error) {
	n, err := strconv.Atoi(cmp.Or(c.param(name), "0"))
	if err != nil {
		return 0, errkind.Invalid.Errorf("%s must be a whole number, not %.40q", name, c.param(name))
	}
	return n, nil
}

// member reads the id of an item or a document from the path.
func (c *call) member(name string) (int64, error) {
	id, err := strconv.ParseInt(c.r.PathValue(name), 10, 64)
	if err != nil {
		return 0, errkind.NotFound.Errorf("there is no %s %.40q; their ids are numbers", name, c.r.PathValue(name))
	}
	return id, nil
}

func (c *call) searchQuery() (search.Query, error) {
	topK, err := c.number("top_k")
	return search.Query{Text: c.param("query"), TopK: topK}, err
}

// A client is the part of any body that names the user.
type client struct {
	ID string `json:"client_id"`
}

func (c *call) scope(name string, inBody client) memory.Scope {
	return memory.Scope{Name: name, User: cmp.Or(inBody.ID, c.param("client_id"), defaultUser)}
}
