// Package local runs a model on this machine, in a llama-server process that it
// starts and owns. It is no API.
//
//	model, err := local.New(local.Config{Model: "qwen.gguf"})
//	…
//	defer model.Close()
//	agent := session.Agent{Model: model}
//
// The server listens on loopback only, behind a random key.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/redact"
)

const defaultWindow = 16384

// ErrDeclined reports that a model was not downloaded, because Confirm said no or was nil.
var ErrDeclined = errors.New("the download was declined")

// Config says which model to run.
type Config struct {
	// Model is the path of a GGUF file, or a Hugging Face repository of them as
	// "owner/name" or "owner/name:QUANT". The default quantisation is Q4_K_M.
	Model string

	Window     int          // the context window in tokens; 0 means 16384
	Embeddings bool         // serve [Model.Embed] instead of [Model.Chat]
	API        provider.API // the wire format; empty means Chat Completions

	MaxRetries  int           // as in [provider.Config]
	IdleTimeout time.Duration // how long a reply may stay silent; 0 means 30 minutes

	// Program is llama-server's name or path; empty means "llama-server".
	Program string
	// Environ is the server's environment; nil means this process's. The
	// server takes any of its options as a LLAMA_ARG_ variable.
	Environ []string

	// Dir keeps downloads.
	Dir string
	// HubURL and HubToken are for a mirror of Hugging Face and for gated models.
	HubURL, HubToken string

	// Confirm is asked before a download. If it is nil, nothing is downloaded.
	Confirm func(ctx context.Context, model string, bytes int64) (bool, error)
	// Progress, if set, is told how the start is going, up to ten times a second.
	Progress func(Progress)

	Secrets *redact.Secrets // learns the server's key and HubToken
}

// Progress is how far a start has come.
type Progress struct {
	Stage       Stage
	Done, Total int64 // bytes, while downloading
}

// A Stage is a step of starting a model.
type Stage int

// The stages, in order. Stopped ends a start that failed or was cancelled.
const (
	Downloading Stage = iota
	Loading
	Ready
	Stopped
)

// A Model is a [provider.Provider] and a [provider.Describer]. Its server starts
// when it is first needed, and again if it has died. It is safe for concurrent use.
type Model struct {
	config Config
	file   string // empty for a repository
	repo   repository

	life    context.Context //nolint:containedctx // Close must end a start that another caller is in
	end     context.CancelFunc
	turn    chan struct{} // held while starting or stopping
	running atomic.Pointer[server]
}

// New checks that the model's name makes sense and that llama-server is
// installed. It starts nothing and makes no request.
func New(config Config) (*Model, error) {
	m := &Model{config: config, turn: make(chan struct{}, 1)}
	var ok bool
	if info, err := os.Stat(config.Model); err == nil && !info.IsDir() {
		if m.file, err = filepath.Abs(config.Model); err != nil {
			return nil, err
		}
	} else if m.repo, ok = parseRepository(config.Model); !ok {
		return nil, fmt.Errorf("%q is neither a file nor a Hugging Face name; give the path of a .gguf file, or OWNER/NAME or OWNER/NAME:QUANT", config.Model)
	}
	var err error
	if m.config.Program, err = exec.LookPath(cmp.Or(config.Program, "llama-server")); err != nil {
		return nil, fmt.Errorf("a local model needs llama-server, which is not installed or not on PATH; install it with %s, or from https://github.com/ggml-org/llama.cpp/releases", installCommand())
	}
	m.config.Window = cmp.Or(config.Window, defaultWindow)
	config.Secrets.Add(config.HubToken)
	m.life, m.end = context.WithCancel(context.Background())
	return m, nil
}

func installCommand() string {
	if runtime.GOOS == "windows" {
		return "`winget install llama.cpp`"
	}
	return "`brew install llama.cpp` or `conda install -c conda-forge llama.cpp`"
}

// Name returns the model's name without its folder, owner or extension.
func (m *Model) Name() string {
	if m.file == "" {
		return strings.TrimSuffix(m.repo.name, "-GGUF")
	}
	return strings.TrimSuffix(filepath.Base(m.file), ".gguf")
}

// Start downloads the model if need be, starts the server and waits until it is
// ready. Chat and Embed call it themselves.
func (m *Model) Start(ctx context.Context) error {
	_, err := m.client(ctx)
	return err
}

func (m *Model) client(ctx context.Context) (*provider.Client, error) {
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if m.life.Err() != nil {
		return nil, errors.New("the local model is closed")
	}
	if s := m.running.Load(); s != nil {
		if s.alive() {
			return s.client, nil
		}
		m.running.Swap(nil).stop()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.life, cancel)()

	s, err := m.start(ctx)
	if err != nil {
		m.report(Progress{Stage: Stopped})
		return nil, err
	}
	m.running.Store(s)
	m.report(Progress{Stage: Ready})
	return s.client, nil
}

func (m *Model) start(ctx context.Context) (s *server, err error) {
	file := m.file
	if file == "" {
		if file, err = m.fetch(ctx); err != nil {
			return nil, err
		}
	}
	m.report(Progress{Stage: Loading})
	return startServer(ctx, m.config, file, m.Name())
}

func (m *Model) report(progress Progress) {
	if m.config.Progress != nil {
		m.config.Progress(progress)
	}
}

// Chat implements [provider.Provider].
func (m *Model) Chat(ctx context.Context, req provider.Request, observe func(provider.Event)) (provider.Reply, error) {
	client, err := m.client(ctx)
	if err != nil {
		return provider.Reply{Message: provider.Message{Role: provider.RoleAssistant}}, err
	}
	reply, err := client.Chat(ctx, req, observe)
	if s := m.running.Load(); s != nil && (errors.Is(err, provider.ErrUnreachable) || errors.Is(err, provider.ErrCut)) {
		err = cmp.Or(s.exitError(), err)
	}
	return reply, err
}

// Embed returns a vector for each text. The model needs [Config.Embeddings].
func (m *Model) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	client, err := m.client(ctx)
	if err != nil {
		return nil, err
	}
	return client.Embed(ctx, texts)
}

// Describe implements [provider.Describer]. Until the server runs, it knows
// only the window that was asked for.
func (m *Model) Describe(ctx context.Context) (provider.ModelInfo, error) {
	if s := m.running.Load(); s != nil {
		return s.client.Describe(ctx)
	}
	return provider.ModelInfo{ID: m.Name(), Window: m.config.Window}, nil
}

// Close stops the server, or its start, and waits for it to be gone.
func (m *Model) Close() error {
	m.end()
	m.turn <- struct{}{}
	defer func() { <-m.turn }()
	if s := m.running.Swap(nil); s != nil {
		s.stop()
	}
	return nil
}
