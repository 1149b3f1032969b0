package mcpconn

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"

	"github.com/triptych/triptych/mcpconn/internal/wire"
	"github.com/triptych/triptych/provider/base/httpclient"
)

// httpClient returns the caller's client, kept from carrying headers elsewhere.
func (c *Conn) httpClient() *http.Client {
	var client http.Client
	if c.options.HTTPClient != nil {
		client = *c.options.HTTPClient
	}
	client.CheckRedirect = c.checkRedirect
	return &client
}

func (c *Conn) checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	downgraded := first.URL.Scheme == "https" && next.URL.Scheme == "http"
	wire.KeepTLS(next.URL, first.URL)
	sameOrigin := httpclient.SameOrigin(next.URL, first.URL)
	advised := *next.URL
	if downgraded {
		advised.Scheme = "https"
	}
	address := c.options.Secrets.URL(advised.String())
	switch {
	case len(via) >= 10:
		return errors.New("redirected ten times")
	case downgraded && *next.URL == *via[len(via)-1].URL:
		return errors.New("redirected from https to plain http at the same path, which is not followed")
	case !sameOrigin:
		return fmt.Errorf("redirected to another origin, which is not followed; if you trust it, use %s", address)
	case next.Method != first.Method:
		return fmt.Errorf("redirected in a way that drops the request; use %s", address)
	}
	return nil
}

// cookieJar keeps one server's cookies in memory, as a load balancer needs.
// A cookie that the server's entry sets wins over the server's own.
type cookieJar struct {
	http.CookieJar
	fixed []*http.Cookie
}

func newCookieJar(headers map[string]string) http.CookieJar {
	jar, _ := cookiejar.New(nil) // It never fails.
	given := http.Request{Header: http.Header{}}
	for name, value := range headers {
		given.Header.Set(name, value)
	}
	return cookieJar{jar, given.Cookies()}
}

func (j cookieJar) Cookies(address *url.URL) []*http.Cookie {
	return slices.DeleteFunc(j.CookieJar.Cookies(address), func(kept *http.Cookie) bool {
		return slices.ContainsFunc(j.fixed, func(fixed *http.Cookie) bool { return fixed.Name == kept.Name })
	})
}
