package serve

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/time/rate"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/toolset"
	"github.com/triptych/triptych/ui/internal/app/config"
)

// What a key may use, unless it has limits of its own.
const (
	DefaultRateLimit = 12_000 // requests a minute
	DefaultQuota     = "10 GiB"
)

// A Key opens one tenant's data.
type Key struct {
	// Name, if set, names the data, which then outlives a change of the secret.
	Name, Secret string
	RateLimit    int    // requests a minute; 0 means DefaultRateLimit
	Quota        string // what it may store, such as "500 MB", or "none"; "" means DefaultQuota
}

// Keys returns the keys of the settings, and the one in the variable named own if that is another.
func Keys(settings config.Serve, getenv func(string) string, own string) (keys []Key) {
	for _, key := range settings.Keys {
		keys = append(keys, Key{
			Name: key.Name, Secret: strings.TrimSpace(cmp.Or(key.Key, getenv(key.KeyEnv))),
			RateLimit: cmp.Or(key.RateLimit, settings.RateLimit), Quota: cmp.Or(key.Quota, settings.Quota),
		})
	}
	secret := strings.TrimSpace(getenv(own))
	if secret != "" && !slices.ContainsFunc(keys, func(key Key) bool { return key.Secret == secret }) {
		keys = append(keys, Key{Secret: secret, RateLimit: settings.RateLimit, Quota: settings.Quota})
	}
	return keys
}

// A tenant is what one key has.
type tenant struct {
	name, dir string
	digest    [sha256.Size]byte
	limiter   *rate.Limiter
	*toolset.Stores
}

func (h *Handler) addTenant(key Key) error {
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
	quota, err := parseQuota(cmp.Or(key.Quota, DefaultQuota))
	if err != nil {
		return err
	}
	for _, other := range h.tenants {
		if other.digest == t.digest || strings.EqualFold(other.name, t.name) {
			return fmt.Errorf("the keys %q and %q have the same name or the same value; each needs its own", other.name, t.name)
		}
	}
	t.dir = filepath.Join(h.Dir, folder)
	t.limiter = rate.NewLimiter(rate.Limit(key.RateLimit)/60, key.RateLimit)
	t.Stores = toolset.Open(t.dir, toolset.Options{Engine: h.Engine, Warn: h.Log, Quota: quota})
	h.tenants = append(h.tenants, t)
	return nil
}

func parseQuota(text string) (int64, error) {
	const least = 1_000_000 // A smaller number has lost its unit.
	if text == "none" {
		return 0, nil
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size < least || size > math.MaxInt64 {
		return 0, fmt.Errorf(`%.40q is no quota; give a size of 1 MB or more, such as "500 MB" or "20 GiB", or "none"`, text)
	}
	return int64(size), nil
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

// authorize checks the key and its rate limit.
func (c *call) authorize(route route) error {
	switch {
	case route.public:
		return nil
	case c.tenant == nil:
		c.w.Header().Set("WWW-Authenticate", "Bearer")
		return errkind.Denied.Errorf("the key is missing or unknown; send the header Authorization: Bearer KEY")
	case c.limiter.Allow():
		return nil
	}
	wait := max(1, int(math.Ceil((1-c.limiter.Tokens())/float64(c.limiter.Limit()))))
	c.w.Header().Set("Retry-After", strconv.Itoa(wait))
	return errkind.Kind(http.StatusTooManyRequests).Errorf("this key may make %d requests a minute; try again in %d s", c.limiter.Burst(), wait)
}
