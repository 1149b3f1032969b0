package session

import (
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/triptych/triptych/provider"
)

// maxResponseBytes bounds the raw response that is kept of one model call.
const maxResponseBytes = 64 << 20

// An Exchange is a model call as it crossed the wire, with secrets hidden.
type Exchange struct {
	Method, URL string
	Header      http.Header
	Request     []byte
	Previous    []byte // the request before it on its branch, if there was one
	Status      int
	Response    []byte
}

// Exchange unpacks the request and response of a reply or a summary.
func (c *Conversation) Exchange(id string) (Exchange, error) {
	e, err := c.lookUp(id)
	if err != nil {
		return Exchange{}, err
	}
	if e.Model == nil || e.Model.Wire == nil {
		return Exchange{}, errors.New("no request was recorded for this entry")
	}
	wire := e.Model.Wire
	x := Exchange{Method: wire.Method, URL: wire.URL, Header: wire.Header, Status: wire.Status}
	if x.Previous, err = c.requestBody(wire.Base); err != nil {
		return Exchange{}, err
	}
	if x.Request, err = wire.apply(slices.Clone(x.Previous)); err != nil {
		return Exchange{}, err
	}
	if len(wire.Response) > 0 {
		x.Response, err = io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(wire.Response)), maxResponseBytes))
	}
	return x, err
}

var errBrokenWire = errors.New("the recorded request is damaged")

// requestBody rebuilds an entry's request by replaying the changes that lead to it.
func (c *Conversation) requestBody(id string) ([]byte, error) {
	var changes []*Wire
	for seen := map[string]bool{}; id != ""; id = changes[len(changes)-1].Base {
		e, _ := c.Entry(id)
		if e.Model == nil || e.Model.Wire == nil || seen[id] {
			return nil, fmt.Errorf("%w: it builds on entry %q", errBrokenWire, id)
		}
		seen[id] = true
		changes = append(changes, e.Model.Wire)
	}
	var body []byte
	for _, wire := range slices.Backward(changes) {
		var err error
		if body, err = wire.apply(body); err != nil {
			return nil, err
		}
	}
	return body, nil
}

// A sentBody is the newest request, kept so that the next needs no replay to be compared with it.
type sentBody struct {
	id   string
	body []byte
}

// lastRequest returns the newest recorded request on the path.
func (c *Conversation) lastRequest() sentBody {
	c.mu.Lock()
	last := sentBody{}
	for _, at := range slices.Backward(c.tree.path) {
		if e := &c.tree.entries[at]; e.Kind == KindReply && e.Model.Wire != nil {
			last.id = e.ID
			break
		}
	}
	c.mu.Unlock()
	if last.id == c.lastSent.id {
		return c.lastSent
	}
	var err error
	if last.body, err = c.requestBody(last.id); err != nil {
		return sentBody{}
	}
	return last
}

// A compressor is over a megabyte, too much to make for each reply.
var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // fails only for a bad level
	return w
}}

// A wireRecorder keeps the last attempt of one model call.
type wireRecorder struct {
	request    *provider.Sent
	status     int
	size       int
	response   bytes.Buffer
	compressor *flate.Writer
}

func (r *wireRecorder) sent(request provider.Sent) {
	r.request, r.status, r.size = &request, 0, 0
	r.response.Reset()
	if r.compressor == nil {
		r.compressor, _ = compressors.Get().(*flate.Writer)
	}
	r.compressor.Reset(&r.response)
}

func (r *wireRecorder) received(piece provider.Received) {
	r.status = piece.Status
	if r.size += len(piece.Data); r.compressor != nil && r.size <= maxResponseBytes {
		_, _ = r.compressor.Write(piece.Data) // a bytes.Buffer never fails
	}
}

func (r *wireRecorder) pack(c *Conversation, id string) *Wire {
	if r.request == nil {
		return nil
	}
	_ = r.compressor.Close()
	compressors.Put(r.compressor)

	base, body := c.lastRequest(), r.request.Body
	prefix, suffix := sharedEnds(base.body, body)
	middle, kept := sharedRuns(base.body[prefix:len(base.body)-suffix], body[prefix:len(body)-suffix])
	c.lastSent = sentBody{id, body}
	return &Wire{
		Method: r.request.Method, URL: r.request.URL, Header: r.request.Header,
		Base: base.id, Prefix: prefix, Middle: middle, Kept: kept, Suffix: suffix,
		Status: r.status, Response: bytes.Clone(r.response.Bytes()),
	}
}
