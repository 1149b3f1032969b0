package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/proc"
)

const (
	stopGrace    = time.Second
	healthPeriod = 50 * time.Millisecond
	maxLoadTime  = 15 * time.Minute
	replySilence = 30 * time.Minute // a CPU can take this long over a full window
	keptOutput   = 8 << 10
)

// A server is one llama-server process.
type server struct {
	client *provider.Client
	group  *proc.Group
	output tail
	exited chan struct{}
	status error // set before exited is closed
}

func startServer(ctx context.Context, config Config, file, name string) (*server, error) {
	port, err := freePort(ctx)
	if err != nil {
		return nil, err
	}
	// Without a key, any web page could use the server: it allows every origin.
	origin, key := "http://127.0.0.1:"+port, rand.Text()
	s := &server{exited: make(chan struct{})}
	s.client, err = provider.New(provider.Config{
		Provider: "llama.cpp", Model: name, BaseURL: origin, APIKey: key, API: config.API,
		Secrets: config.Secrets, Window: config.Window,
		MaxRetries: config.MaxRetries, IdleTimeout: cmp.Or(config.IdleTimeout, replySilence),
	})
	if err != nil {
		return nil, err
	}

	args := []string{"-m", file, "--host", "127.0.0.1", "--port", port, "-c", strconv.Itoa(config.Window), "-np", "1", "--jinja"}
	if config.Embeddings {
		args = append(args, "--embeddings", "-b", "2048", "-ub", "2048") // a text must fit one batch
	}
	if config.Environ == nil {
		config.Environ = os.Environ()
	}
	cmd := exec.Command(config.Program, args...) //nolint:gosec,noctx // the caller's choice of program, which outlives ctx
	// Options that have changed names go in variables, since a build ignores those it does not know.
	cmd.Env = slices.Concat([]string{"LLAMA_ARG_UI=false", "LLAMA_ARG_WEBUI=false", "LLAMA_ARG_CACHE_RAM=1024"}, config.Environ, []string{"LLAMA_API_KEY=" + key})
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &s.output, &s.output, stopGrace
	if s.group, err = proc.Start(cmd); err != nil {
		return nil, fmt.Errorf("starting llama-server: %w", err)
	}
	go func() {
		s.status = cmd.Wait()
		close(s.exited)
	}()
	if err := s.awaitHealth(ctx, origin+"/health"); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

func freePort(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("finding a port for llama-server: %w", err)
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}

func (s *server) awaitHealth(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	client := &http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	deadline := time.After(maxLoadTime)
	for {
		if response, err := client.Do(request); err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return nil
			}
		}
		select {
		case <-time.After(healthPeriod):
		case <-s.exited:
			return s.exitError()
		case <-deadline:
			return fmt.Errorf("llama-server was not ready after %s: %s", maxLoadTime, s.output.summary())
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *server) alive() bool {
	select {
	case <-s.exited:
		return false
	default:
		return true
	}
}

// exitError explains the server's exit, or returns nil if it is still running.
func (s *server) exitError() error {
	select {
	case <-s.exited:
	case <-time.After(stopGrace): // its connections close a moment before it is seen to exit
		return nil
	}
	status := "exit status 0"
	if s.status != nil {
		status = s.status.Error()
	}
	return &provider.Error{
		Kind:    provider.ErrUnreachable,
		Message: strings.TrimSuffix("llama-server stopped ("+status+"): "+s.output.summary(), ": "),
		Hint:    "check that the file is a whole GGUF model that this llama.cpp knows, and that it fits in memory with its --context-window",
	}
}

func (s *server) stop() {
	s.group.Stop(stopGrace)
	<-s.exited
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	t.data = slices.Delete(t.data, 0, max(len(t.data)-keptOutput, 0))
	return len(p), nil
}

// summary returns the first lines that tell of a failure, which name its cause, or else the last line.
func (t *tail) summary() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var failures []string
	last := ""
	for line := range strings.Lines(string(t.data)) {
		if line = strings.Join(strings.FieldsFunc(line, func(r rune) bool { return r <= ' ' }), " "); line == "" {
			continue
		}
		last = line
		if stamp, text, ok := strings.Cut(line, " E "); ok && !strings.Contains(stamp, " ") {
			failures = append(failures, text)
		} else if lower := strings.ToLower(line); strings.Contains(lower, "error") || strings.Contains(lower, "failed") {
			failures = append(failures, line)
		}
	}
	if len(failures) == 0 {
		return last
	}
	return strings.Join(failures[:min(len(failures), 2)], "; ")
}
