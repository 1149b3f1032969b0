package mcpconn

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// request is one thing that a caller waits for, over however many messages. It
// keeps the time limit, and passes on the frames and progress that are its own.
type request struct {
	*clock
	token int64        // for progress
	ids   []string     // of its messages; guarded by openRequests.mu
	task  gjson.Result // what the server made of it, if that is a task

	mu         sync.Mutex // also makes the callbacks run one at a time, and never after the end
	ended      bool
	hasSlot    bool // it counts among the calls in flight
	ahead      int  // how many calls the server may still finish before it begins this one
	onProgress func(Progress)
	onFrame    func(Frame)
}

func (r *request) frame(f Frame) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ended && r.onFrame != nil {
		r.onFrame(f)
	}
}

// progress renews the time limit.
func (r *request) progress(p Progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return
	}
	r.ahead = 0
	r.renew(0)
	if r.onProgress != nil {
		r.onProgress(p)
	}
}

// openRequests are a connection's requests in progress.
type openRequests struct {
	mu        sync.Mutex
	lastToken int64
	open      []*request // replaced, never changed in place
	methods   map[message]string
	idle      broadcast
}

// message identifies a request on the wire, by who sent it.
type message struct {
	ours bool
	id   string
}

// begin starts a request's clock. Its context ends at the time limit, or with end.
func (o *openRequests) begin(ctx context.Context, limit time.Duration, call Call) (_ context.Context, r *request, end func()) {
	r = &request{onProgress: call.OnProgress, onFrame: call.OnFrame}
	ctx, r.clock = startClock(ctx, limit)
	o.mu.Lock()
	o.lastToken++
	r.token, o.open = o.lastToken, append(slices.Clip(o.open), r)
	o.mu.Unlock()
	return ctx, r, func() {
		r.mu.Lock()
		r.ended = true
		r.mu.Unlock()
		r.stop()
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.open = slices.DeleteFunc(slices.Clone(o.open), func(other *request) bool { return other == r }); len(o.open) == 0 {
			o.idle.signal()
		}
	}
}

func (o *openRequests) all() []*request {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.open
}

func (o *openRequests) addID(r *request, id string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	const kept = 16 // A task is polled for hours.
	r.ids = append(r.ids[max(len(r.ids)-kept, 0):], id)
}

// pauseAll stops every clock, since a server does not say which call its
// question belongs to. The context ends when all of those calls have.
func (o *openRequests) pauseAll(ctx context.Context) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	idle := o.idle.wait()
	var resumes []func()
	for _, r := range o.all() {
		resumes = append(resumes, r.pause())
	}
	if len(resumes) > 0 {
		go func() {
			select {
			case <-idle:
				cancel(errors.New("the call has ended"))
			case <-ctx.Done():
			}
		}()
	}
	return ctx, func() {
		cancel(nil)
		for _, resume := range resumes {
			resume()
		}
	}
}

func (o *openRequests) progress(params []byte) {
	p := gjson.ParseBytes(params)
	token := p.Get("progressToken").Int()
	open := o.all()
	i := slices.IndexFunc(open, func(r *request) bool { return r.token == token })
	if i < 0 {
		return
	}
	open[i].progress(Progress{Done: p.Get("progress").Num, Total: p.Get("total").Num, Message: p.Get("message").Str})
	for _, r := range open {
		r.waitBehind(0)
	}
}

// ownersOf names the method of an answer, and returns the requests that a frame concerns.
func (o *openRequests) ownersOf(f *Frame) []*request {
	o.mu.Lock()
	defer o.mu.Unlock()
	// Our requests are sent and their answers received. For the server's requests, the directions are reversed.
	key := message{id: f.ID, ours: (f.Kind == FrameReceived) == (f.Method == "")}
	if f.ID != "" && f.Kind != FrameHTTP {
		o.pair(key, f)
	}
	owns := func(*request) bool { return false }
	switch {
	case len(o.open) == 0:
	case f.Kind == FrameStderr, f.Kind == FrameLog, f.Kind == FrameJunk, f.ID != "" && !key.ours:
		return o.open
	case f.ID != "":
		owns = func(r *request) bool { return slices.Contains(r.ids, f.ID) }
	case f.Method == "notifications/progress":
		token := gjson.Get(f.Data, "params.progressToken").Int()
		owns = func(r *request) bool { return r.token == token }
	case strings.HasSuffix(f.Method, "/cancelled"):
		id := gjson.Get(f.Data, "params.requestId").String()
		owns = func(r *request) bool { return slices.Contains(r.ids, id) }
	}
	if i := slices.IndexFunc(o.open, owns); i >= 0 {
		return o.open[i : i+1]
	}
	return nil
}

func (o *openRequests) pair(key message, f *Frame) {
	const maxUnanswered = 1024
	if f.Method == "" {
		f.Method = o.methods[key]
		delete(o.methods, key)
		return
	}
	if o.methods == nil || len(o.methods) > maxUnanswered {
		o.methods = map[message]string{}
	}
	o.methods[key] = f.Method
}
