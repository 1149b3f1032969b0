package mcpconn_test

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/mcpconn/oauthtest"
)

func pasteRedirect(_ context.Context, a mcpconn.Authorization) (string, error) {
	return oauthtest.Redirect(a.URL)
}

func followRedirect(ctx context.Context, a mcpconn.Authorization) (string, error) {
	back, err := oauthtest.Redirect(a.URL)
	if err != nil {
		return "", err
	}
	for _, address := range []string{strings.Replace(back, "state=", "state=stray", 1), back} {
		if resp, err := http.Get(address); err == nil {
			resp.Body.Close()
		}
	}
	<-ctx.Done() // as a prompt for the pasted address would
	return "", ctx.Err()
}

// signedIn returns a hub that has signed in, and what another run would need.
func signedIn(t *testing.T, options oauthtest.Options) (*oauthtest.Server, *mcpconn.Hub, mcpconn.Server, string) {
	issuer, dir := oauthtest.New(t, mcptest.New(t).URL, options), filepath.Join(t.TempDir(), "tokens")
	entry := mcpconn.Server{Name: "test", URL: issuer.URL + "/mcp"}
	hub := mcptest.Hub(t, mcpconn.Options{Authorize: pasteRedirect, TokenDir: dir}, entry)
	if err := hub.Login(t.Context(), "test"); err != nil {
		t.Fatal(err)
	}
	return issuer, hub, entry, dir
}

func wantEvents(t *testing.T, issuer *oauthtest.Server, want string) {
	t.Helper()
	if got := issuer.Events(); got != want {
		t.Errorf("the issuer saw %q, want %q", got, want)
	}
}

func TestSignInOnBothTransports(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/mcp", "/sse"} {
		issuer := oauthtest.New(t, mcptest.New(t).URL, oauthtest.Options{})
		hub := mcptest.Hub(t, mcpconn.Options{Authorize: followRedirect}, mcpconn.Server{Name: "test", URL: issuer.URL + path})
		status := hub.Servers()[0]
		if wantError(t, status.Err, "401", "mcp login "+issuer.URL); status.State != mcpconn.StateNeedsLogin {
			t.Fatalf("state is %s", status.State)
		}
		wantEvents(t, issuer, "")
		if err := hub.Login(t.Context(), "test"); err != nil {
			t.Fatal(err)
		}
		mustCall(t, hub, "echo", "")
		wantEvents(t, issuer, "register, authorize read")
		for _, f := range hub.Frames(0) {
			if strings.Contains(f.Data, "access-") {
				t.Errorf("a token is in the frame %s", f.Data)
			}
		}
	}
}

func TestTokensArePrivateAndServeTheNextRunUntilLogout(t *testing.T) {
	t.Parallel()
	issuer, _, entry, dir := signedIn(t, oauthtest.Options{})
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	for _, path := range append(files, dir) {
		if info, err := os.Stat(path); err != nil || len(files) != 1 || info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s of %q: %v, %v", path, files, info.Mode(), err)
		}
	}
	other := oauthtest.New(t, mcptest.New(t).URL, oauthtest.Options{})
	stranger := mcptest.Hub(t, mcpconn.Options{TokenDir: dir}, mcpconn.Server{Name: "test", URL: other.URL + "/mcp"})
	if exchange := awaitFrame(t, stranger, mcpconn.FrameHTTP, "401"); strings.Contains(exchange.Data, "\nAuthorization") {
		t.Errorf("another server of the same name got a token: %s", exchange.Data)
	}

	next := mcptest.Hub(t, mcpconn.Options{TokenDir: dir}, entry)
	mustCall(t, next, "echo", "")
	if was, err := next.Logout(t.Context(), "test"); !was || err != nil {
		t.Fatal(was, err)
	}
	awaitStatus(t, next, func(s mcpconn.Status) bool { return s.State == mcpconn.StateNeedsLogin })
	wantEvents(t, issuer, "register, authorize read, revoke")
	if files, _ = filepath.Glob(filepath.Join(dir, "*.json")); files != nil {
		t.Errorf("%q is left", files)
	}
}

func TestOneRefreshServesEveryCallAndProcess(t *testing.T) {
	t.Parallel()
	issuer, hub, entry, dir := signedIn(t, oauthtest.Options{})
	hubs := []*mcpconn.Hub{hub, mcptest.Hub(t, mcpconn.Options{TokenDir: dir}, entry)}
	issuer.Expire("access-")
	var calls sync.WaitGroup
	for i := range 8 {
		calls.Go(func() {
			if _, err := call(t, hubs[i%2], "echo", ""); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	wantEvents(t, issuer, "register, authorize read, refresh")

	issuer.Expire("")
	_, err := call(t, hubs[1], "echo", "")
	wantError(t, err, "invalid_grant", "mcp login")
	mustCall(t, hub, "echo", "") // this one can ask
	mustCall(t, hubs[1], "echo", "")
}

func TestATokenIsRefreshedBeforeItExpires(t *testing.T) {
	t.Parallel()
	issuer, _, entry, dir := signedIn(t, oauthtest.Options{Lifetime: 3600})
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	stored, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	due := gjson.GetBytes(stored, "grants.*.refresh_at")
	if left := time.Until(due.Time()); left < 30*time.Minute || left > 59*time.Minute {
		t.Fatalf("a token for an hour is refreshed in %v", left)
	}
	// The next run finds that the time has come.
	if err := os.WriteFile(files[0], bytes.Replace(stored, []byte(due.Str), []byte("2020-01-01T00:00:00Z"), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	mustCall(t, mcptest.Hub(t, mcpconn.Options{TokenDir: dir}, entry), "echo", "")
	wantText(t, issuer.Events(), "refresh")
}

func TestStepUpAsksOnceForTheUnionOfScopes(t *testing.T) {
	t.Parallel()
	issuer, hub, _, _ := signedIn(t, oauthtest.Options{})
	var calls sync.WaitGroup
	for range 3 {
		calls.Go(func() {
			if _, err := call(t, hub, "dp-set", ""); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	wantEvents(t, issuer, "register, authorize read, register, authorize read write")
}

func TestSignInsThatFail(t *testing.T) {
	t.Parallel()
	metadata := func(name string, value any) oauthtest.Options {
		return oauthtest.Options{Metadata: map[string]any{name: value}}
	}
	for want, c := range map[string]struct {
		issuer oauthtest.Options
		client mcpconn.OAuth
		pasted string
	}{
		"PKCE":                               {issuer: metadata("code_challenge_methods_supported", nil)},
		"names another issuer":               {issuer: metadata("issuer", "https://other.example")},
		"is not https":                       {issuer: metadata("authorization_endpoint", "smb://files.example/x")},
		"access_denied":                      {issuer: oauthtest.Options{Deny: true}},
		"registers no clients":               {issuer: oauthtest.Options{Secret: "right-secret"}},
		"invalid_client":                     {issuer: oauthtest.Options{Secret: "right-secret"}, client: mcpconn.OAuth{ClientID: "known", ClientSecret: "wrong-secret"}},
		"not on this machine":                {client: mcpconn.OAuth{RedirectURL: "https://example.com/callback"}},
		"has just issued":                    {client: mcpconn.OAuth{Scopes: []string{"useless"}}},
		"from another sign-in":               {pasted: "http://127.0.0.1/callback?code=c&state=old"},
		"is not the browser's final address": {pasted: "hello"},
	} {
		options := mcpconn.Options{Authorize: pasteRedirect}
		if c.pasted != "" {
			options.Authorize = func(context.Context, mcpconn.Authorization) (string, error) { return c.pasted, nil }
		}
		issuer := oauthtest.New(t, mcptest.New(t).URL, c.issuer)
		_, err := mcpconn.Connect(t.Context(), mcpconn.Server{URL: issuer.URL + "/mcp", OAuth: c.client}, options)
		wantError(t, err, want)
	}
}

func TestLoginWhereNoneIsNeeded(t *testing.T) {
	t.Parallel()
	hub := mcptest.Hub(t, mcpconn.Options{Authorize: pasteRedirect}, mcptest.New(t).Server())
	wantError(t, hub.Login(t.Context(), "test"), "connects without one")
}

func TestABrokenTokenFileIsNamedAndKept(t *testing.T) {
	t.Parallel()
	_, _, entry, dir := signedIn(t, oauthtest.Options{})
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	writeFile(t, files[0], "{\n oops")
	hub := mcptest.Hub(t, mcpconn.Options{Authorize: pasteRedirect, TokenDir: dir}, entry)
	wantError(t, hub.Servers()[0].Err, files[0]+":2")
	wantError(t, hub.Login(t.Context(), "test"), files[0]+":2")
	if data, _ := os.ReadFile(files[0]); string(data) != "{\n oops" {
		t.Errorf("it now holds %s", data)
	}
}
