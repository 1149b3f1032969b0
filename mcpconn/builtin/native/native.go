// Package native offers a model three tools on this machine: readfile, webfetch
// and, when asked for, bash.
package native

import (
	"cmp"
	"net/http"
	"net/url"
	"time"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/server"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/internal/tool"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
)

// Options configure the tools. The zero value is the safe choice for each.
type Options struct {
	// Dir is the folder that readfile is confined to and bash runs in. Empty
	// means the working folder.
	Dir string
	// ReadBytes is how much of a file readfile returns: 4096 if zero, 16 MiB at most.
	ReadBytes int

	// Bash adds the bash tool.
	Bash bool
	// Environ is bash's whole environment, as KEY=value. Leave out your keys.
	// If it is nil, bash gets only PATH, HOME and the like.
	Environ []string

	// FetchInsecure makes webfetch accept any TLS certificate.
	FetchInsecure bool
	// FetchPrivate lets webfetch reach loopback and private addresses. It
	// never reaches link-local ones.
	FetchPrivate bool
	// Proxy picks webfetch's proxy, as [http.ProxyFromEnvironment] does. Nil means none.
	Proxy func(*http.Request) (*url.URL, error)

	// Timeout limits one fetch or command: 30 seconds if zero.
	Timeout time.Duration
}

// Server returns the tools as an in-process server named "builtin". Every call
// of webfetch and bash needs approval, and a call of readfile does if the file
// looks as if it holds secrets.
func Server(opts Options) mcpconn.Server {
	opts.Dir = cmp.Or(opts.Dir, ".")
	opts.Timeout = cmp.Or(opts.Timeout, 30*time.Second)
	if opts.ReadBytes <= 0 {
		opts.ReadBytes = 4096
	}
	files := folder{dir: opts.Dir, limit: min(opts.ReadBytes, maxReadBytes)}
	tools := []server.ServerTool{files.tool(), fetcher{opts}.tool()}
	if opts.Bash {
		tools = append(tools, shell{opts}.tool())
	}
	return mcpconn.Server{
		Name:      manifest.NativeServer,
		Builtin:   true,
		InProcess: tool.Server(manifest.NativeServer, tools),
		// The tools end themselves first, and can then say what they had so far.
		Timeout:       opts.Timeout + 5*time.Second,
		NeedsApproval: tool.NeedsApproval(files.namesSecret),
	}
}

// wholeRunes drops a character that a cut left incomplete.
func wholeRunes(data []byte) []byte {
	for back := 1; back < utf8.UTFMax && back <= len(data); back++ {
		if tail := data[len(data)-back:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
			return data[:len(data)-back]
		}
	}
	return data
}
