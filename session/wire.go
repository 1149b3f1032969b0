package session

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/klauspost/compress/flate"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session/internal/delta"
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

// Exchange unpacks the request and response of a reply or a summary. It may wait for an [Archive].
func (c *Conversation) Exchange(id string) (Exchange, error) {
	e, err := c.Load(context.Background(), id)
	if err != nil {
		return Exchange{}, err
	}
	if e.Model == nil || e.Model.Wire == nil {
		return Exchange{}, errors.New("no request was recorded for this entry")
	}
	wire := e.Model.Wire
	x := Exchange{Method: wire.Method, URL: wire.URL, Header: wire.Header, Status: wire.Status}
	if x.Previous, err = c.requestBody(wire.Base); err != nil && !wire.standsAlone() {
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

// setBody holds body as its difference from base.
func (w *Wire) setBody(base, body []byte) {
	w.Prefix, w.Suffix = delta.Ends(base, body)
	w.Middle, w.Kept = delta.Runs(base[w.Prefix:len(base)-w.Suffix], body[w.Prefix:len(body)-w.Suffix])
}

// standsAlone reports whether Middle is the whole body.
func (w *Wire) standsAlone() bool { return w.Prefix == 0 && w.Suffix == 0 && len(w.Kept) == 0 }

// apply turns the base's body into this one, in place.
func (w *Wire) apply(base []byte) ([]byte, error) {
	if w.Prefix < 0 || w.Suffix < 0 || w.Prefix > len(base) || w.Suffix > len(base)-w.Prefix {
		return nil, errBrokenWire
	}
	middle, err := delta.Join(base[w.Prefix:len(base)-w.Suffix], w.Middle, w.Kept)
	if err != nil {
		return nil, errBrokenWire
	}
	return slices.Replace(base, w.Prefix, len(base)-w.Suffix, middle...), nil
}

// requestBody rebuilds an entry's request by replaying the changes that lead to it.
func (c *Conversation) requestBody(id string) ([]byte, error) {
	var changes []*Wire
	for seen := map[string]bool{}; id != ""; {
		e, _ := c.Entry(id)
		if e.Model == nil || e.Model.Wire == nil || seen[id] {
			return nil, fmt.Errorf("%w: it builds on entry %q", errBrokenWire, id)
		}
		seen[id], id = true, e.Model.Wire.Base
		if changes = append(changes, e.Model.Wire); e.Model.Wire.standsAlone() {
			break
		}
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

// lastRequest returns the newest recorded request on the path. It leaves out the body of
// one from before a summary, so that no replay goes further back than the window does.
func (c *Conversation) lastRequest() sentBody {
	last, summarised := sentBody{}, false
	for _, e := range slices.Backward(c.heldPath()) {
		summarised = summarised || e.Kind == KindSummary && e.Status == StatusDone
		if e.Kind == KindReply && (e.Model.Wire != nil || e.WholeSize != nil) {
			last.id = e.ID
			break
		}
	}
	if summarised {
		return last
	}
	if last.id == c.lastSent.id {
		return c.lastSent
	}
	var err error
	if last.body, err = c.requestBody(last.id); err != nil {
		return sentBody{}
	}
	return last
}

// A compressor is too large to make for each reply. A sync.Pool would keep one for every core.
var spareCompressor atomic.Pointer[flate.Writer]

func takeCompressor() *flate.Writer {
	w := spareCompressor.Swap(nil)
	if w == nil {
		w, _ = flate.NewWriter(nil, flate.BestSpeed) // It fails only for a bad level.
	}
	return w
}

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
		r.compressor = takeCompressor()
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
	spareCompressor.Store(r.compressor)

	base := c.lastRequest()
	c.lastSent = sentBody{id, r.request.Body}
	wire := &Wire{
		Method: r.request.Method, URL: r.request.URL, Header: r.request.Header,
		Base: base.id, Status: r.status, Response: bytes.Clone(r.response.Bytes()),
	}
	wire.setBody(base.body, r.request.Body)
	return wire
}
