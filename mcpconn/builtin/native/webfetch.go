package native

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/mark3labs/mcp-go/server"

	"github.com/triptych/triptych/mcpconn/builtin/internal/htmltext"
	"github.com/triptych/triptych/mcpconn/builtin/internal/tool"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider/base/httpclient"
	"github.com/triptych/triptych/provider/base/textfile"
)

const (
	maxPageBytes = 5 << 20   // read from the server, after decompression
	maxTextBytes = 256 << 10 // given to the model
)

type fetcher struct{ Options }

func (f fetcher) tool() server.ServerTool {
	return tool.New(tool.Spec{
		Tool:        manifest.Webfetch,
		Description: "Fetch a web page as plain text.",
		Schema:      `{"type":"object","properties":{"url":{"type":"string"}},"required":["url"]}`,
		OpenWorld:   true,
	}, func(ctx context.Context, args *tool.Arguments) (string, error) {
		address := strings.TrimSpace(args.String("url"))
		if args.Err != nil {
			return "", args.Err
		}
		text, err := f.fetch(ctx, address)
		if err != nil {
			return "", fmt.Errorf("cannot fetch %s: %w", address, f.explain(err))
		}
		return text, nil
	})
}

func (f fetcher) explain(err error) error {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused
	}
	err = httpclient.WithoutURL(err)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w; start triptych with --webfetch-insecure to accept any certificate", err)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("it timed out after %v", f.Timeout)
	}
	return err
}

func (f fetcher) fetch(ctx context.Context, address string) (string, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	ctx, cancel := context.WithTimeout(ctx, f.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("User-Agent", "Mozilla/5.0 (Agent)")
	request.Header.Set("Accept", "text/html, text/*;q=0.9, */*;q=0.5")
	response, err := (&http.Client{Transport: f}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := pageText(response)
	if response.StatusCode >= http.StatusBadRequest {
		return "", errors.New(strings.TrimSuffix(fmt.Sprintf("HTTP %s: %.300s", response.Status, text), ": "))
	}
	return text, err
}

// RoundTrip makes one request, the first or a redirect, past the guard.
func (f fetcher) RoundTrip(request *http.Request) (*http.Response, error) {
	if scheme := request.URL.Scheme; scheme != "http" && scheme != "https" {
		return nil, fmt.Errorf("only http and https are fetched, not %s", scheme)
	}
	var proxy *url.URL
	if f.Proxy != nil {
		var err error
		if proxy, err = f.Proxy(request); err != nil {
			return nil, err
		}
	}
	g, dialer := guard{f.FetchPrivate}, &net.Dialer{}
	if proxy == nil {
		dialer.Control = g.control
	} else if err := g.checkName(request.Context(), request.URL.Hostname()); err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:             http.ProxyURL(proxy),
		DialContext:       dialer.DialContext,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: f.FetchInsecure}, //nolint:gosec // The user's choice.
		ForceAttemptHTTP2: true,
		DisableKeepAlives: true,
	}
	return transport.RoundTrip(request)
}

func pageText(response *http.Response) (string, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxPageBytes))
	if err != nil {
		return "", err
	}
	cut := len(body) == maxPageBytes
	declared := response.Header.Get("Content-Type")
	sniffed := http.DetectContentType(body)
	kind, _, err := mime.ParseMediaType(declared)
	if err != nil {
		kind, _, _ = strings.Cut(sniffed, ";")
	}
	if !strings.HasPrefix(kind, "text/") && !strings.HasPrefix(sniffed, "text/") {
		return "", fmt.Errorf("it is %s, not text", kind)
	}
	if cut {
		body = wholeRunes(body)
	}
	text, err := textfile.DecodeAs(body, declared)
	if err == nil && strings.Contains(kind, "html") {
		text, err = htmltext.Convert(text, response.Request.URL)
	}
	if err != nil {
		return "", err
	}
	if len(text) > maxTextBytes {
		text, cut = string(wholeRunes([]byte(text[:maxTextBytes]))), true
	}
	if cut {
		return text + "\n[truncated: the page goes on]", nil
	}
	if strings.TrimSpace(text) == "" && response.StatusCode < http.StatusBadRequest {
		return "[the page has no text; it may need JavaScript]", nil
	}
	return text, nil
}
