// Package api is the HTTP side of `triptych serve`: the toolsets and a model,
// behind keys. It is no Go API; its routes are described in openapi.yaml.
package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/triptych/triptych/mcpconn/builtin/fault"
	"github.com/triptych/triptych/mcpconn/builtin/knowledge"
	"github.com/triptych/triptych/mcpconn/builtin/search"
	"github.com/triptych/triptych/mcpconn/builtin/suite"
	"github.com/triptych/triptych/provider"
)

// DefaultRateLimit is a key's requests a minute, unless it has its own limit.
const DefaultRateLimit = 12_000

// A Key opens one tenant's data.
type Key struct {
	// Name, if set, names the data, which then outlives a change of the secret.
	Name, Secret string
	RateLimit    int // requests a minute; 0 means DefaultRateLimit
}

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

// A tenant is what one key has.
type tenant struct {
	name, dir string
	digest    [sha256.Size]byte
	limiter   *rate.Limiter
	*suite.Stores
}

// New returns a handler. It needs at least one key.
func New(options Options) (*Handler, error) {
	if len(options.Keys) == 0 {
		return nil, errors.New("the server needs a key; set TRIPTYCH_API_KEY (`openssl rand -hex 24` makes one), or list keys under [[serve.keys]] in config.toml")
	}
	h := &Handler{Options: options, mux: http.NewServeMux()}
	for _, key := range options.Keys {
		if err := h.admit(key); err != nil {
			return nil, err
		}
	}
	for _, route := range h.routes() {
		h.mux.Handle(route.pattern, h.serve(route))
	}
	h.mux.Handle("/", h.serve(route{handle: func(c *call) error {
		return fault.NotFound.Errorf("there is no route %s %.200s; /openapi.json lists them", c.r.Method, c.r.URL.Path)
	}}))
	return h, nil
}

func (h *Handler) admit(key Key) error {
	t := &tenant{name: key.Name, digest: sha256.Sum256([]byte(key.Secret))}
	folder := strings.ToLower(key.Name)
	if t.name == "" {
		// No given name has a dot. The log gets no digest, against which a weak key could be guessed.
		t.name, folder = fmt.Sprint("key.", len(h.tenants)+1), "key."+hex.EncodeToString(t.digest[:8])
	} else if !regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`).MatchString(t.name) {
		return fmt.Errorf("%.80q cannot name a key; use up to 64 ASCII letters, digits, - and _", t.name)
	}
	switch {
	case key.Secret == "":
		return fmt.Errorf("the key %q is empty; give it a key, or a key_env whose variable is set", key.Name)
	case key.RateLimit < 0:
		return fmt.Errorf("the rate limit of the key %q is negative", t.name)
	case key.RateLimit == 0:
		key.RateLimit = DefaultRateLimit
	}
	for _, other := range h.tenants {
		if other.digest == t.digest || strings.EqualFold(other.name, t.name) {
			return fmt.Errorf("the keys %q and %q have the same name or the same value; each needs its own", other.name, t.name)
		}
	}
	t.dir = filepath.Join(h.Dir, folder)
	t.limiter = rate.NewLimiter(rate.Limit(key.RateLimit)/60, key.RateLimit)
	t.Stores = suite.Open(t.dir, h.Engine, h.Log)
	h.tenants = append(h.tenants, t)
	return nil
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) { h.mux.ServeHTTP(w, r) }

// Close closes every key's files.
func (h *Handler) Close() (err error) {
	for _, t := range h.tenants {
		err = errors.Join(err, t.Close())
	}
	return err
}

// identify compares digests, and all of them, so that its time tells nothing of any key.
func (h *Handler) identify(r *http.Request) (found *tenant) {
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	digest := sha256.Sum256([]byte(strings.TrimSpace(key)))
	for _, t := range h.tenants {
		if subtle.ConstantTimeCompare(digest[:], t.digest[:]) == 1 && strings.EqualFold(scheme, "Bearer") {
			found = t
		}
	}
	return found
}

func (h *Handler) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		c := &call{w: &response{ResponseWriter: w}, r: r, ctx: r.Context(), tenant: h.identify(r)}
		r.Body = &patientBody{ReadCloser: r.Body, control: http.NewResponseController(w)}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		err := c.pass(route)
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

// pass checks the key and its rate limit.
func (c *call) pass(route route) error {
	switch {
	case route.public:
		return nil
	case c.tenant == nil:
		c.w.Header().Set("WWW-Authenticate", "Bearer")
		return fault.Denied.Errorf("the key is missing or unknown; send the header Authorization: Bearer KEY")
	case c.limiter.Allow():
		return nil
	}
	wait := max(1, int(math.Ceil((1-c.limiter.Tokens())/float64(c.limiter.Limit()))))
	c.w.Header().Set("Retry-After", strconv.Itoa(wait))
	return fault.Kind(http.StatusTooManyRequests).Errorf("this key may make %d requests a minute; try again in %d s", c.limiter.Burst(), wait)
}

// fail answers with err, unless the answer has begun, and returns the status that it stands for.
func (c *call) fail(err error) int {
	const clientLeft = 499
	status, message := http.StatusInternalServerError, "the server failed; its log says why"
	if kind, ok := errors.AsType[fault.Kind](err); ok {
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
