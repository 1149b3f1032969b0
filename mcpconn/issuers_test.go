package mcpconn_test

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/mcpconn/oauthtest"
)

func connect(t *testing.T, issuer *oauthtest.Server, client mcpconn.OAuth, options mcpconn.Options) error {
	conn, err := mcpconn.Connect(t.Context(), mcpconn.Server{URL: issuer.URL + "/mcp", OAuth: client}, options)
	if err == nil {
		defer conn.Close()
	}
	return err
}

func TestLeniencyIsAskedForAndThenRemembered(t *testing.T) {
	t.Parallel()
	for _, departure := range []oauthtest.Options{{Metadata: map[string]any{"code_challenge_methods_supported": nil}}, {Tenant: "/{tenantid}"}} {
		issuer := oauthtest.New(t, mcptest.New(t).URL, departure)
		options := mcpconn.Options{Authorize: pasteRedirect, TokenDir: t.TempDir()}
		wantError(t, connect(t, issuer, mcpconn.OAuth{}, options), "--lenient")
		if err := connect(t, issuer, mcpconn.OAuth{Lenient: true}, options); err != nil {
			t.Fatal(err)
		}
		issuer.Expire("")
		if err := connect(t, issuer, mcpconn.OAuth{}, options); err != nil {
			t.Errorf("the next sign-in: %v", err)
		}
		wantError(t, connect(t, oauthtest.New(t, mcptest.New(t).URL, departure), mcpconn.OAuth{}, options), "--lenient")
	}
	for want, metadata := range map[string]map[string]any{"S256": {"code_challenge_methods_supported": []string{"plain"}}, "another issuer": {"issuer": "https://other.example"}} {
		err := connect(t, oauthtest.New(t, mcptest.New(t).URL, oauthtest.Options{Metadata: metadata}), mcpconn.OAuth{Lenient: true}, mcpconn.Options{Authorize: pasteRedirect})
		if wantError(t, err, want); strings.Contains(err.Error(), "--lenient") {
			t.Errorf("it advises what cannot help: %v", err)
		}
	}
}

func TestASignInAsksForOfflineAccess(t *testing.T) {
	t.Parallel()
	issuer := oauthtest.New(t, mcptest.New(t).URL, oauthtest.Options{Metadata: map[string]any{"scopes_supported": []string{"offline_access"}}})
	var page string
	if err := connect(t, issuer, mcpconn.OAuth{Scopes: []string{"read"}}, mcpconn.Options{Authorize: func(ctx context.Context, a mcpconn.Authorization) (string, error) {
		page, _ = url.QueryUnescape(a.URL)
		return pasteRedirect(ctx, a)
	}}); err != nil {
		t.Fatal(err)
	}
	wantText(t, page, "access_type=offline", "scope=read offline_access", "prompt=consent")
}

func TestAFailedSignInShowsItsSteps(t *testing.T) {
	t.Parallel()
	issuer := oauthtest.New(t, mcptest.New(t).URL, oauthtest.Options{Secret: "right-secret"})
	err := connect(t, issuer, mcpconn.OAuth{ClientID: "known", ClientSecret: "wrong-secret"}, mcpconn.Options{Authorize: pasteRedirect})
	wantError(t, err, strings.ReplaceAll(`invalid_client
  GET @/.well-known/oauth-protected-resource: 200 OK
  GET @/.well-known/oauth-authorization-server/id: 200 OK
  browser @/id/authorize: came back with a code
  POST @/id/token: 401 Unauthorized`, "@", issuer.URL))
}

func TestATokenAnswerThatIsMislabelledStillCounts(t *testing.T) {
	t.Parallel()
	_, hub, _, _ := signedIn(t, oauthtest.Options{Sloppy: true})
	mustCall(t, hub, "echo", "")
}

func TestClientCredentialsNeedNoUserAndStoreNothing(t *testing.T) {
	t.Parallel()
	issuer, dir := oauthtest.New(t, mcptest.New(t).URL, oauthtest.Options{Secret: "right-secret"}), t.TempDir()
	entry := mcpconn.Server{Name: "test", URL: issuer.URL + "/mcp", OAuth: mcpconn.OAuth{ClientCredentials: true, ClientID: "known", ClientSecret: "right-secret"}}
	hub := mcptest.Hub(t, mcpconn.Options{TokenDir: dir}, entry)
	mustCall(t, hub, "echo", "")
	issuer.Expire("")
	mustCall(t, hub, "echo", "")
	mustCall(t, hub, "dp-set", "")
	wantEvents(t, issuer, "client read, client read, client read write")
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("it stored %v", files)
	}

	entry.OAuth.ClientSecret = "wrong-secret"
	status := mcptest.Hub(t, mcpconn.Options{}, entry).Servers()[0]
	if wantError(t, status.Err, "invalid_client", "/id/token: 401"); status.State != mcpconn.StateFailed {
		t.Errorf("it is %s", status.State)
	}
}

func TestClientCredentialsWithEachKindOfKey(t *testing.T) {
	t.Parallel()
	rsaKey, rsaErr := rsa.GenerateKey(rand.Reader, 1024)
	ecKey, ecErr := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	_, edKey, edErr := ed25519.GenerateKey(rand.Reader)
	if err := errors.Join(rsaErr, ecErr, edErr); err != nil {
		t.Fatal(err)
	}
	for _, key := range []crypto.Signer{rsaKey, ecKey, edKey} {
		encoded, _ := x509.MarshalPKCS8PrivateKey(key)
		text := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
		issuer := oauthtest.New(t, mcptest.New(t).URL, oauthtest.Options{Key: key.Public()})
		client := mcpconn.OAuth{ClientCredentials: true, ClientID: "known"}
		for _, client.PrivateKey = range []string{text, strings.ReplaceAll(text, "\n", `\n`)} {
			if err := connect(t, issuer, client, mcpconn.Options{}); err != nil {
				t.Errorf("%T: %v", key, err)
			}
		}
		client.PrivateKey = "key.pem"
		wantError(t, connect(t, issuer, client, mcpconn.Options{}), "PEM")
	}
}

func TestStoppingAndClosingDoNotWaitForARefreshWhichIsStillKept(t *testing.T) {
	t.Parallel()
	reached, release := make(chan struct{}), make(chan struct{})
	issuer, hub, entry, dir := signedIn(t, oauthtest.Options{BeforeRefresh: func() { close(reached); <-release }})
	issuer.Expire("access-")
	ctx, stop := context.WithCancel(t.Context())
	go func() { <-reached; stop() }()
	if _, err := hub.Call(ctx, mcpconn.Call{Server: "test", Tool: "echo"}); !errors.Is(err, context.Canceled) {
		t.Errorf("the call ended with %v", err)
	}
	_ = hub.Close()
	close(release)
	mustCall(t, mcptest.Hub(t, mcpconn.Options{TokenDir: dir}, entry), "echo", "")
	wantEvents(t, issuer, "register, authorize read, refresh")
}
