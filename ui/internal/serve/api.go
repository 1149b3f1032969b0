// Package serve is the HTTP side of `triptych serve`: the toolsets and a model,
// behind keys. It is no Go API; its routes are described in openapi.yaml.
package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/knowledge"
	"github.com/triptych/triptych/mcpconn/builtin/search"
	"github.com/triptych/triptych/provider"
)

// Options say what to serve.
type Options struct {
	Dir    string // each key has a folder in it
	Keys   []Key
	Engine search.Engine
	// Model serves /llm/create and Answer knowledge.query. Both may be nil.
	Model  provider.Provider
	Answer knowledge.Model
	// Defaults fill in what a caller of /llm/create leaves out.
	Defaults provider.Request
	Window   int // of the model, if its endpoint does not tell
	Log      func(line string)
}

// A Handler serves the routes.
type Handler struct {
	Options
	mux     *http.ServeMux
	tenants []*tenant
}

// New returns a handler. It needs at least one key.
func New(options Options) (*Handler, error) {
	if len(options.Keys) == 0 {
		return nil, errors.New("the server needs a key; set TRIPTYCH_API_KEY (`openssl rand -hex 24` makes one), or list keys under [[serve.keys]] in config.toml")
	}
	h := &Handler{Options: options, mux: http.NewServeMux()}
	for _, key := range options.Keys {
		if err := h.addTenant(key); err != nil {
			return nil, err
		}
	}
	for _, route := range h.routes() {
		h.mux.Handle(route.pattern, h.serve(route))
	}
	h.mux.Handle("/", h.serve(route{handle: func(c *call) error {
		return errkind.NotFound.Errorf("there is no route %s %.200s; /openapi.json lists them", c.r.Method, c.r.URL.Path)
	}}))
	return h, nil
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) { h.mux.ServeHTTP(w, r) }

// Close closes every key's files.
func (h *Handler) Close() (err error) {
	for _, t := range h.tenants {
		err = errors.Join(err, t.Close())
	}
	return err
}

func (h *Handler) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		c := &call{w: &response{ResponseWriter: w}, r: r, ctx: r.Context(), tenant: h.identify(r)}
		r.Body = &stallGuard{ReadCloser: r.Body, control: http.NewResponseController(w)}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		err := c.authorize(route)
		if err == nil {
			err = route.handle(c)
		}
		who, cause := "-", ""
		if c.tenant != nil {
			who = c.name
		}
		if err != nil && c.fail(err) >= http.StatusInternalServerError {
			cause = " " + strconv.Quote(err.Error())
		}
		// The query and the body are the caller's own business, and an unknown path may be anything.
		path := "(unknown)"
		if route.pattern != "" {
			path = r.URL.EscapedPath()
		}
		h.Log(fmt.Sprintf("%s %s %s %.20s %.200s %d %dms%s",
			start.UTC().Format(time.RFC3339), r.RemoteAddr, who, r.Method, path, c.w.status, time.Since(start).Milliseconds(), cause))
	}
}

// fail answers with err, unless the answer has begun, and returns the status that it stands for.
func (c *call) fail(err error) int {
	const clientLeft = 499
	status, message := http.StatusInternalServerError, "the server failed; its log says why"
	if kind, ok := errors.AsType[errkind.Kind](err); ok {
		status, message = int(kind), err.Error()
	}
	switch {
	case errors.Is(c.ctx.Err(), context.Canceled) && status >= http.StatusInternalServerError:
		c.w.status = clientLeft
		return clientLeft
	case c.w.status == 0:
		_ = c.reply(status, failure{message}) // There is nobody left to tell.
	}
	return status
}

type failure struct {
	Message string `json:"message"`
}
