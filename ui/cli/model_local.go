package cli

import (
	"context"
	"fmt"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/provider/local"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/plain/progress"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// localHooks let a front end take part in a local model's start. Where they are nil, the plain terminal does.
type localHooks struct {
	confirm  func(ctx context.Context, title, text string) (bool, error)
	progress func(name string, progress local.Progress)
}

// localModel is a model in a llama-server of our own, which starts when it is first needed.
func (a *app) localModel(name string, embeddings bool) (*local.Model, error) {
	settings := local.Config{
		Model: userpath.ExpandHome(name), Embeddings: embeddings, Program: a.cfg.LlamaServer, Environ: a.childEnviron(),
		Dir: a.modelsDir(), HubURL: a.cfg.Env.Get("HF_ENDPOINT"), HubToken: a.cfg.Env.Get("HF_TOKEN"),
		Confirm: a.confirmDownload, Progress: a.localProgress(name), Secrets: a.secrets, MaxRetries: a.cfg.Retries(),
		IdleTimeout: a.cfg.ChosenSilence(),
	}
	if !embeddings {
		settings.Window = a.cfg.ContextWindow
		if start, _ := a.catalog().Start(); start.Source == catalog.Local {
			settings.API = provider.API(a.cfg.API)
		}
	}
	model, err := local.New(settings)
	if err == nil {
		a.onExit(func() { _ = model.Close() }) // it cannot fail
	}
	return model, err
}

func (a *app) modelsDir() string { return a.cfg.Dirs.DataFile("models") }

func (a *app) confirmDownload(ctx context.Context, file string, size int64) (bool, error) {
	question := fmt.Sprintf("Download %s (%s) to %s?", file, look.Bytes(int(size)), a.modelsDir())
	if confirm := a.models.local.confirm; confirm != nil && !a.cfg.Yes {
		return confirm(ctx, "Download a model", question)
	}
	return a.confirm(ctx, question)
}

func (a *app) localProgress(name string) func(local.Progress) {
	plain := progress.Download{
		Bar:     progress.Bar{ASCII: a.cfg.ASCII},
		Say:     func(line string) { a.notify("%s", line) },
		Loading: func() { a.console.Dim("Loading " + name + "\n") },
	}
	return func(p local.Progress) {
		if onScreen := a.models.local.progress; onScreen != nil {
			onScreen(name, p)
		} else {
			plain.Update(p)
		}
	}
}
