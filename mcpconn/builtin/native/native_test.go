package native

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/triptych/triptych/mcpconn"
)

// call runs a tool with one argument, and returns its text with "failed: " before a failure.
func call(t *testing.T, opts Options, tool, argument, value string) string {
	t.Helper()
	conn, err := mcpconn.Connect(t.Context(), Server(opts), mcpconn.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	arguments, _ := json.Marshal(map[string]string{argument: value})
	result, err := conn.Call(t.Context(), mcpconn.Call{Tool: tool, Arguments: arguments})
	switch {
	case err != nil:
		return "failed: " + err.Error()
	case result.IsError:
		return "failed: " + result.Text()
	}
	return result.Text()
}

func has(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("got %.300q, which lacks %q", got, want)
		}
	}
}

// workFolder makes a folder with files in it, next to a file outside.txt.
func workFolder(t *testing.T, files map[string]string) string {
	dir := filepath.Join(t.TempDir(), "work")
	files["../outside.txt"] = "PRIVATE"
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func link(t *testing.T, target, name string) {
	if err := os.Symlink(target, name); err != nil {
		t.Skip("this system makes no links:", err)
	}
}

func TestReadfile(t *testing.T) {
	dir := workFolder(t, map[string]string{
		"short.txt": "héllo", "long.txt": strings.Repeat("x", 5000), "sub/utf16.txt": "\xff\xfeh\x00i\x00", "blob": "\x00\x01\x00\x02",
	})
	read := func(limit int, name string) string {
		return call(t, Options{Dir: dir, ReadBytes: limit}, "readfile", "filename", name)
	}
	has(t, read(0, "short.txt"), `{"filename":"short.txt","bytes_read":6,"content":"héllo"}`)
	has(t, read(0, filepath.Join(dir, "short.txt")), "héllo")
	has(t, read(0, "long.txt"), `"bytes_read":4096`, `"truncated":true,"size":5000`)
	has(t, read(2, "short.txt"), `"content":"h"`)
	has(t, read(0, "sub/utf16.txt"), `"content":"hi"`)
	has(t, read(0, "blob"), "failed: ", "binary")
	has(t, read(0, "sub"), "failed: ", "folder", "utf16.txt")
	has(t, call(t, Options{Dir: t.TempDir()}, "readfile", "filename", "."), "failed: ", "a folder, and empty")
	has(t, read(0, "missing.txt"), "failed: cannot read missing.txt")
	has(t, call(t, Options{Dir: dir}, "readfile", "path", "short.txt"), `failed: the argument "filename" is required`)
}

func TestReadfileStaysInItsFolder(t *testing.T) {
	dir := workFolder(t, map[string]string{"a.txt": "public", "../work-2/b.txt": "PRIVATE"})
	link(t, "../outside.txt", filepath.Join(dir, "out.txt"))
	link(t, "..", filepath.Join(dir, "up"))
	link(t, "a.txt", filepath.Join(dir, "in.txt"))
	for _, name := range []string{"../outside.txt", "../absent.txt", "../work-2/b.txt", "out.txt", "up/outside.txt", filepath.Join(dir, "..", "outside.txt")} {
		has(t, call(t, Options{Dir: dir}, "readfile", "filename", name), "failed: ", "outside the working folder")
	}
	has(t, call(t, Options{Dir: dir}, "readfile", "filename", "in.txt"), "public")
}

func TestWhatAsks(t *testing.T) {
	dir := workFolder(t, map[string]string{"a.txt": "", ".env": "", ".env.local": "", "tls/server.key": "", ".ssh/config": "", "id_rsa": "", "keyboard.go": ""})
	link(t, ".env", filepath.Join(dir, "innocent.txt"))
	asks := Server(Options{Dir: dir, Bash: true}).NeedsApproval
	for name, want := range map[string]bool{
		"a.txt": false, "keyboard.go": false, ".env": true, "./tls/../.env.local": true, "tls/server.key": true, ".ssh/config": true, "id_rsa": true, "innocent.txt": true,
	} {
		if got := asks("readfile", fmt.Appendf(nil, `{"filename":%q,"FILENAME":"a.txt"}`, name)); got != want {
			t.Errorf("%s asks: %v", name, got)
		}
	}
	if !asks("bash", json.RawMessage(`{}`)) || !asks("webfetch", json.RawMessage(`{}`)) {
		t.Error("bash and webfetch must ask")
	}
}

func TestWebfetch(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/page":
			fmt.Fprint(w, `<html><style>p{}</style><script>secret()</script><h1>Pumps</h1><p>Prime &amp; <a href="/more">bleed</a>.<ul><li>one<li>two</ul>`)
		case "/moved":
			http.Redirect(w, r, "/agent", http.StatusFound)
		case "/to-file":
			http.Redirect(w, r, "file:///absent", http.StatusFound)
		case "/agent":
			fmt.Fprint(w, r.UserAgent())
		case "/latin":
			w.Header().Set("Content-Type", "text/plain; charset=iso-8859-1")
			fmt.Fprint(w, "Malm\xf6")
		case "/image":
			fmt.Fprint(w, "\x89PNG\r\n\x1a\n")
		case "/endless":
			for r.Context().Err() == nil {
				fmt.Fprint(w, strings.Repeat("words ", 10_000))
			}
		case "/silent":
			<-r.Context().Done()
		default:
			http.NotFound(w, r)
		}
	}))
	defer site.Close()
	fetch := func(path string) string {
		return call(t, Options{FetchPrivate: true}, "webfetch", "url", site.URL+path)
	}
	if got, want := fetch("/page"), "# Pumps\n\nPrime & [bleed]("+site.URL+"/more).\n\n- one\n- two"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	has(t, fetch("/moved"), "Mozilla/5.0 (Agent)")
	has(t, fetch("/latin"), "Malmö")
	has(t, fetch("/image"), "failed: ", "image/png")
	has(t, fetch("/absent"), "failed: ", "404")
	has(t, fetch("/to-file"), "failed: ", "only http and https")
	if got := fetch("/endless"); len(got) > maxTextBytes+100 || !strings.HasSuffix(got, "the page goes on]") {
		t.Errorf("an endless page gave %d bytes", len(got))
	}
	has(t, call(t, Options{FetchPrivate: true, Timeout: 50 * time.Millisecond}, "webfetch", "url", site.URL+"/silent"), "failed: ", "timed out")
}

func TestWebfetchNeedsItsFlags(t *testing.T) {
	var requests atomic.Int32
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, "inside")
	}))
	defer site.Close()
	has(t, call(t, Options{FetchInsecure: true}, "webfetch", "url", site.URL), "failed: ", "--webfetch-private")
	has(t, call(t, Options{FetchInsecure: true}, "webfetch", "url", strings.Replace(site.URL, "127.0.0.1", "localhost", 1)), "failed: ", "--webfetch-private")
	has(t, call(t, Options{FetchPrivate: true}, "webfetch", "url", site.URL), "failed: ", "--webfetch-insecure")
	if requests.Load() != 0 {
		t.Error("a refused fetch reached the server")
	}
	has(t, call(t, Options{FetchPrivate: true, FetchInsecure: true}, "webfetch", "url", site.URL), "inside")
}

// The guard's ranges are tested on its predicate: nothing here is dialled.
func TestGuardRanges(t *testing.T) {
	for want, addresses := range map[string]string{
		"":           "93.184.216.34 2606:2800:220:1::1 172.32.0.1 64:ff9b::5db8:d822",
		needsFlag:    "127.0.0.1 ::1 0.0.0.0 :: 10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 fc00::1 ::ffff:10.0.0.1 2002:7f00:1:: 255.255.255.255",
		neverFetched: "169.254.0.1 fe80::1%eth0 ::ffff:169.254.0.1 64:ff9b::a9fe:1 224.0.0.1 fd00:ec2::254",
	} {
		for address := range strings.FieldsSeq(addresses) {
			ip := netip.MustParseAddr(address)
			strict, open := guard{}.check(ip), guard{allowPrivate: true}.check(ip)
			if (strict == nil) != (want == "") || strict != nil && !strings.HasSuffix(strict.Error(), want) || (open != nil) != (want == neverFetched) {
				t.Errorf("%s: %v; with the flag: %v", address, strict, open)
			}
		}
	}
	for host, refused := range map[string]bool{"example.com": false, "intranet": true, "printer.local": true, "2130706433": true, "0x7f.1": true} {
		if err := (guard{}).checkUnresolved(host); (err != nil) != refused {
			t.Errorf("%s behind a proxy: %v", host, err)
		}
	}
}
