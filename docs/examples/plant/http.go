package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/server"
)

func serveHTTP(ctx context.Context, mcpServer *server.MCPServer, opts options, log *slog.Logger) error {
	listener, err := net.Listen("tcp", net.JoinHostPort(opts.host, strconv.Itoa(opts.port)))
	if err != nil {
		return err
	}
	defer listener.Close()
	if opts.token == "" {
		opts.token = rand.Text()
		fmt.Fprintln(os.Stderr, "plant: no --token was given, so it is", opts.token)
	}
	handler, endpoint, err := newHandler(mcpServer, "http://"+listener.Addr().String(), opts, log)
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "plant: listening on", endpoint)

	httpServer := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	// Event streams never go idle, so a graceful shutdown would never end.
	defer context.AfterFunc(ctx, func() { _ = httpServer.Close() })()
	if err := httpServer.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// newHandler returns the routes of a server at origin, and the URL to give a client.
func newHandler(mcpServer *server.MCPServer, origin string, opts options, log *slog.Logger) (http.Handler, string, error) {
	mount := path.Join("/", opts.mountPath)
	routes := map[string]http.Handler{}
	var endpoint string
	if opts.transport == sse {
		mount = strings.TrimSuffix(mount, "/sse")
		events := server.NewSSEServer(mcpServer, server.WithStaticBasePath(mount))
		endpoint = events.CompleteSsePath()
		routes[endpoint], routes[events.CompleteMessagePath()] = events, events
	} else {
		streamable := server.NewStreamableHTTPServer(mcpServer)
		endpoint = path.Join("/", strings.TrimSuffix(mount, "/mcp"), "mcp")
		routes[endpoint], routes[mount] = streamable, streamable
	}

	// A refused client learns from this document (RFC 9728) where tokens come from.
	resource, err := url.Parse(cmp.Or(opts.resourceURL, origin+endpoint))
	if err != nil || resource.Host == "" {
		return nil, "", fmt.Errorf("--resource-url %q is not a URL such as https://plant.example.com/mcp", opts.resourceURL)
	}
	metadata := server.ProtectedResourceMetadataConfig{
		Resource: resource.String(), ResourceName: "plant", BearerMethodsSupported: []string{"header"},
	}
	metadataPath := server.ProtectedResourceMetadataPath(metadata.Resource)
	challenge := `Bearer realm="plant"`
	if opts.issuerURL != "" {
		metadata.AuthorizationServers = []string{opts.issuerURL}
		challenge += fmt.Sprintf(", resource_metadata=%q", resource.Scheme+"://"+resource.Host+metadataPath)
	}
	describe := server.NewProtectedResourceMetadataHandler(metadata)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		log.Debug("request", "method", r.Method, "path", r.URL.Path)
		switch route := routes[path.Clean(r.URL.Path)]; {
		case r.URL.Path == metadataPath || r.URL.Path == server.ProtectedResourceMetadataPath(""):
			describe.ServeHTTP(w, r)
		case !hasToken(r, opts.token):
			log.Warn("refused a request without the token", "from", r.RemoteAddr)
			w.Header().Set("WWW-Authenticate", challenge)
			http.Error(w, "send the header Authorization: Bearer TOKEN", http.StatusUnauthorized)
		case route == nil:
			http.Error(w, "the MCP endpoint is "+endpoint, http.StatusNotFound)
		default:
			route.ServeHTTP(w, r)
		}
	}), origin + endpoint, nil
}

func hasToken(r *http.Request, token string) bool {
	scheme, sent, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(sent), []byte(token)) == 1
}
