package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/textfile"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/hooks"
	"github.com/triptych/triptych/ui/internal/app/trust"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

const maxInstructionsBytes = 1 << 20

// equip gives a chat's agent the user's instructions, skills and hooks.
func (a *app) equip(agent *session.Agent) (err error) {
	if agent.Instructions, err = a.instructions(); err != nil {
		return badUsage(err)
	}
	agent.ServerInstructions = !a.cfg.NoInstructions
	if a.skills != nil {
		agent.Interceptors = append(agent.Interceptors, a.offerSkills(agent.Hub))
	}
	file, err := a.hooksFile()
	if err != nil || file == nil {
		return badUsage(err)
	}
	if a.hooks = file; len(file.Skipped) > 0 && a.cfg.FromFlag("hooks") {
		a.notify("%s: skipped %s", file.Path, strings.Join(file.Skipped, ", "))
	}
	runner := hooks.NewRunner(file, a.cfg.Dirs.Work, a.childEnviron, agent.Secrets)
	a.onExit(runner.Close)
	agent.Interceptors = append(agent.Interceptors, session.Interceptor{Review: runner.Review})
	return nil
}

// hooksFile returns nil if there is none.
func (a *app) hooksFile() (*hooks.File, error) {
	if a.cfg.Hooks == "none" {
		return nil, nil
	} else if a.cfg.Hooks != "" {
		return hooks.Read(a.cfg.Hooks)
	}
	file, err := hooks.Read(a.cfg.Dirs.HooksFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return file, err
}

// instructions reads the user's own AGENTS.md, and the working folder's if it is trusted.
func (a *app) instructions() (all []session.Instruction, _ error) {
	if a.cfg.NoInstructions {
		return nil, nil
	}
	text, err := textfile.Read(filepath.Join(a.cfg.Dirs.Config, "AGENTS.md"), maxInstructionsBytes)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	add := func(source, text string) {
		if text = trust.Tidy(text); text != "" {
			all = append(all, session.Instruction{Source: source, Text: a.secrets.String(text)})
		}
	}
	add("the user's AGENTS.md", text)
	request, err := trust.Instructions(a.cfg.Dirs)
	if a.trusted(request, err) {
		add("the working folder's "+filepath.Base(request.File.Path), request.File.Text)
	}
	return all, nil
}

// trusted reports whether a file that speaks to the model may be used, and says why not.
// It asks nothing, since so many folders have one.
func (a *app) trusted(request *trust.Request, err error) bool {
	command := "`triptych trust`"
	if a.screen != nil {
		command = "/trust"
	}
	switch {
	case err != nil:
		a.notify("skipped %v", err)
	case request == nil:
	case request.File.Trusted:
		return true
	case request.File.Changed:
		a.notify("skipped %s, which has changed since you trusted it; %s shows it", request.File.Path, command)
	default:
		a.notify("skipped %s, which is not trusted; %s shows it", request.File.Path, command)
	}
	return false
}

// trustOnScreen is /trust, for the folder's instructions and skills.
func (a *app) trustOnScreen(s *shell.Shell) shell.Command {
	review := func(ctx context.Context) func() {
		requests, err := trust.Guidance(a.cfg.Dirs)
		if err != nil {
			return func() { s.Warn(err) }
		}
		if len(requests) == 0 {
			return func() { s.Say("This folder has no AGENTS.md, CLAUDE.md or skills") }
		}
		requests = slices.DeleteFunc(requests, func(r trust.Request) bool { return r.File.Trusted })
		for _, request := range requests {
			if agreed, _ := a.screen.asker.Confirm(ctx, "Trust this?", a.secrets.String(request.String())); agreed { // An error is the screen's end.
				err = errors.Join(err, request.File.Trust())
			}
		}
		instructions, unread := a.instructions()
		a.refreshSkills(ctx)
		return func() {
			if err = errors.Join(err, unread); err != nil {
				s.Warn(err)
				return
			}
			agent := s.Chat.Agent()
			agent.Instructions = instructions
			s.Chat.SetAgent(agent)
			s.Say("This folder's trusted instructions and skills apply from the next message")
		}
	}
	return shell.Command{Name: "trust", Help: "Review this folder's AGENTS.md and skills, and use them", Run: func(string) { s.Go(review) }}
}
