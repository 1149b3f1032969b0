// Package trust decides whether the working folder's files may start programs
// or redirect a key. It is no API.
package trust

import (
	"context"
	"fmt"
	"strings"

	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/ui/internal/app/config"
)

// ServersFile is the working folder's list of servers.
const ServersFile = ".mcp.json"

// A Request is a file of the working folder and what it would do.
type Request struct {
	File    *config.ProjectFile
	Effects []string
}

func (r Request) String() string {
	state := "is not trusted"
	if r.File.Trusted {
		state = "is trusted"
	} else if r.File.Changed {
		state = "has changed since you trusted it"
	}
	return fmt.Sprintf("%s %s. It would:\n  %s\n", r.File.Path, state, strings.Join(r.Effects, "\n  "))
}

// An EnvError says that a .env would redirect the program and is not trusted.
type EnvError struct {
	Path      string
	Variables []string
}

func (e *EnvError) Error() string {
	return fmt.Sprintf("%s sets %s and is not trusted; run `triptych trust` to review it", e.Path, strings.Join(e.Variables, ", "))
}

// A Gate lets trusted files through, and asks about the others. No flag answers for the user.
type Gate struct {
	Secrets *redact.Secrets
	// Describe says what a server list would start.
	Describe func(*config.ProjectFile) ([]string, error)
	// Ask puts a question to the user. It is nil if nobody is there.
	Ask    func(ctx context.Context, question string) (bool, error)
	Notify func(format string, args ...any)
}

// Requests returns each file of the folder that needs trust, whether it has it or not.
func (g Gate) Requests(dirs config.Dirs, env *config.Env) (requests []Request, err error) {
	if len(env.Addresses()) > 0 {
		requests = append(requests, g.envRequest(env))
	}
	file, err := dirs.ProjectFile(ServersFile)
	if err != nil || file == nil {
		return requests, err
	}
	effects, err := g.Describe(file)
	if len(effects) > 0 {
		requests = append(requests, Request{file, effects})
	}
	return requests, err
}

func (g Gate) envRequest(env *config.Env) Request {
	request := Request{File: env.File}
	for _, line := range env.Addresses() {
		name, value, _ := strings.Cut(line, "=")
		if strings.Contains(value, "://") {
			value = g.Secrets.URL(value)
		}
		request.Effects = append(request.Effects, "set "+name+"="+value)
	}
	return request
}

// AdmitEnv returns an [*EnvError] unless a .env that sets an endpoint is trusted, or the user trusts it now.
func (g Gate) AdmitEnv(ctx context.Context, env *config.Env) error {
	names := env.Endpoints()
	if len(names) == 0 || env.File.Trusted {
		return nil
	}
	if trusted, err := g.ask(ctx, g.envRequest(env)); trusted || err != nil {
		return err
	}
	return &EnvError{env.File.Path, names}
}

// Servers returns the folder's server list if it is trusted, or else the request
// for one that would start something. Both are nil if there is nothing to use.
func (g Gate) Servers(dirs config.Dirs) (trusted *config.ProjectFile, untrusted *Request) {
	file, err := dirs.ProjectFile(ServersFile)
	if err != nil {
		g.Notify("skipped %v", err)
		return nil, nil
	}
	if file == nil || file.Trusted {
		return file, nil
	}
	effects, err := g.Describe(file)
	if err != nil {
		g.Notify("skipped %v; fix it, then run `triptych trust`", err)
	}
	if err != nil || len(effects) == 0 {
		return nil, nil
	}
	return nil, &Request{file, effects}
}

// Admit returns the request's file if the user trusts it now, and else says that it was skipped.
func (g Gate) Admit(ctx context.Context, request Request) (*config.ProjectFile, error) {
	if trusted, err := g.ask(ctx, request); trusted || err != nil {
		return request.File, err
	}
	g.Notify("skipped %s, which is not trusted; run `triptych trust` to review it", request.File.Path)
	return nil, nil
}

func (g Gate) ask(ctx context.Context, request Request) (bool, error) {
	if g.Ask == nil {
		return false, nil
	}
	if agreed, err := g.Ask(ctx, request.String()+"Do you trust it?"); !agreed {
		return false, err
	}
	return true, request.File.Trust()
}
