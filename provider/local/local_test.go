package local_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/local"
	"github.com/triptych/triptych/provider/local/localtest"
)

func TestMain(m *testing.M) {
	if os.Getenv("AS_LLAMA_SERVER") != "" {
		localtest.Serve()
	}
	os.Exit(m.Run())
}

func open(t *testing.T, config local.Config) *local.Model {
	t.Helper()
	config.Program, config.Environ = os.Args[0], append(os.Environ(), "AS_LLAMA_SERVER=1", "LLAMA_API_KEY=short")
	model, err := local.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = model.Close() })
	return model
}

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my model.gguf")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func say(t *testing.T, model *local.Model, text string, observe func(provider.Event)) (string, error) {
	t.Helper()
	reply, err := model.Chat(t.Context(), provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Content: text}}}, observe)
	return reply.Message.Content, err
}

// outcome is the model's answer, or what went wrong.
func outcome(t *testing.T, model *local.Model) string {
	t.Helper()
	answer, err := say(t, model, "hi", nil)
	if err != nil {
		return err.Error()
	}
	return answer
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %q", part, text)
		}
	}
}

func agree(context.Context, string, int64) (bool, error) { return true, nil }

func fromHub(t *testing.T, hub *localtest.Hub, quant string) local.Config {
	t.Helper()
	return local.Config{Model: localtest.Repository + quant, HubURL: hub.URL, Dir: t.TempDir(), Confirm: agree}
}

func TestAFileIsServedOnceAndStopped(t *testing.T) {
	t.Parallel()
	var stages []local.Stage
	model := open(t, local.Config{Model: file(t, "GGUF one"), Window: 2048, Progress: func(p local.Progress) { stages = append(stages, p.Stage) }})
	var address *url.URL
	first, err := say(t, model, "hi", func(event provider.Event) {
		if sent, ok := event.(provider.Sent); ok {
			address, _ = url.Parse(sent.URL)
		}
	})
	if err != nil || first != outcome(t, model) || !slices.Equal(stages, []local.Stage{local.Loading, local.Ready}) {
		t.Fatalf("got %q, %v, in stages %v", first, err, stages)
	}
	if info, _ := model.Describe(t.Context()); model.Name() != "my model" || info.Window != 2048 || info.Tools != provider.Supported {
		t.Errorf("%s is %+v", model.Name(), info)
	}
	if err := model.Close(); err != nil {
		t.Fatal(err)
	}
	if response, err := http.Get("http://" + address.Host + "/health"); err == nil { //nolint:noctx // it is refused at once
		response.Body.Close()
		t.Error("the server still answers")
	}
	contains(t, outcome(t, model), "closed")
}

func TestADeathIsExplainedAndTheNextCallStartsAnew(t *testing.T) {
	t.Parallel()
	model := open(t, local.Config{Model: file(t, "GGUF one")})
	before := outcome(t, model)
	_, err := say(t, model, "crash", nil)
	contains(t, fmt.Sprint(err), "exit status 3", "failed to allocate", "--context-window")
	if after := outcome(t, model); after == before || !strings.HasSuffix(after, "GGUF one") {
		t.Errorf("before %q, after %q", before, after)
	}
}

func TestEmbeddings(t *testing.T) {
	t.Parallel()
	vectors, err := open(t, local.Config{Model: file(t, "GGUF"), Embeddings: true}).Embed(t.Context(), []string{"a"})
	if err != nil || !slices.Equal(vectors[0], []float32{1, 2}) {
		t.Errorf("got %v, %v", vectors, err)
	}
}

func TestWhatCannotRunSaysWhy(t *testing.T) {
	t.Parallel()
	contains(t, outcome(t, open(t, local.Config{Model: file(t, "a photo")})), "invalid magic", "whole GGUF model")
	for _, name := range []string{"models/missing.gguf", "qwen", "../x", "a/b/c", t.TempDir()} {
		_, err := local.New(local.Config{Model: name, Program: os.Args[0]})
		contains(t, fmt.Sprint(err), "neither a file nor a Hugging Face name")
	}
	_, err := local.New(local.Config{Model: "a/b", Program: filepath.Join(t.TempDir(), "llama-server")})
	contains(t, fmt.Sprint(err), "install it with")
}

var repository = map[string]string{
	"README.md": "text", "mmproj-Q4_K_M.gguf": "eyes", "../escape-Q2_K.gguf": "GGUF out",
	"tiny-Q8_0.gguf": "GGUF q8", "tiny-Q4_K_M.gguf": "GGUF q4" + strings.Repeat(" ", 1000), "tiny-IQ8_0.gguf": "GGUF iq8",
	"F16/tiny-F16-00001-of-00002.gguf": "GGUF first", "F16/tiny-F16-00002-of-00002.gguf": "second",
	"mtp-Q4_K_M.gguf": "GGUF head", "eagle3-Q8_0.gguf": "GGUF head", "t-dflash-F16.gguf": "GGUF head",
	"tiny-F32-00001-of-00002.gguf": "GGUF lacks its second",
}

func TestTheRightFileIsDownloaded(t *testing.T) {
	t.Parallel()
	for quant, want := range map[string]string{
		"": "runs GGUF q4", ":q8_0": "runs GGUF q8", ":F16": "runs GGUF first",
		":F32": "no quantisation F32, only F16, IQ8_0, Q4_K_M, Q8_0", ":Q2_K": "no quantisation Q2_K",
	} {
		contains(t, outcome(t, open(t, fromHub(t, localtest.NewHub(t, repository), quant))), want)
	}
	contains(t, outcome(t, open(t, fromHub(t, localtest.NewHub(t, map[string]string{"model.safetensors": "x"}), ""))), "no GGUF file")
	contains(t, outcome(t, open(t, fromHub(t, localtest.NewHub(t, nil), "-typo"))), "404", "HF_TOKEN")
}

func TestADownloadNeedsConsentOnceAndTheTokenStaysWithTheHub(t *testing.T) {
	t.Parallel()
	hub := localtest.NewHub(t, repository)
	config := fromHub(t, hub, ":F16")
	var asked string
	for _, config.Confirm = range []func(context.Context, string, int64) (bool, error){nil, func(_ context.Context, model string, size int64) (bool, error) {
		asked = fmt.Sprint(model, " ", size)
		return false, nil
	}} {
		if err := open(t, config).Start(t.Context()); !errors.Is(err, local.ErrDeclined) || len(hub.Downloads()) > 0 {
			t.Fatalf("got %v after %v", err, hub.Downloads())
		}
	}
	contains(t, asked, "tiny-F16-00001-of-00002.gguf 16")

	config.Confirm, config.HubToken = agree, "hf_0123456789"
	contains(t, outcome(t, open(t, config)), "GGUF first")
	config.Confirm = nil
	contains(t, outcome(t, open(t, config)), "GGUF first")
	if got := hub.Downloads(); len(got) != 2 || got[0].Authorization != "" {
		t.Errorf("downloads: %+v", got)
	}
	if got := local.Downloaded(config.Dir); !slices.Equal(got, []string{config.Model}) {
		t.Errorf("downloaded: %q", got)
	}
}

func TestAStoppedDownloadGoesOn(t *testing.T) {
	t.Parallel()
	hub := localtest.NewHub(t, repository)
	hub.FailNext(localtest.StallHalfway)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	config, last := fromHub(t, hub, ""), local.Progress{}
	config.Progress = func(p local.Progress) {
		if p.Stage == local.Downloading {
			last = p
			stop()
		}
	}
	model := open(t, config)
	if err := model.Start(ctx); !errors.Is(err, context.Canceled) || local.Downloaded(config.Dir) != nil {
		t.Fatalf("got %v, with %q downloaded", err, local.Downloaded(config.Dir))
	}
	contains(t, outcome(t, model), "GGUF q4")
	if got := hub.Downloads(); got[1].Range != "bytes=503-" || last.Done != 1007 || last.Total != 1007 {
		t.Errorf("downloads: %+v, ending at %+v", got, last)
	}
}

func TestABadDownloadIsNeverRun(t *testing.T) {
	t.Parallel()
	hub := localtest.NewHub(t, repository)
	model := open(t, fromHub(t, hub, ""))
	hub.FailNext(func(w http.ResponseWriter, _ *http.Request, content string) { fmt.Fprint(w, strings.ToUpper(content)) })
	contains(t, outcome(t, model), "checksum is wrong")
	hub.FailNext(func(w http.ResponseWriter, _ *http.Request, content string) { fmt.Fprint(w, content[:9]) })
	contains(t, outcome(t, model), "unexpected EOF", "resumes from there")
	hub.FailNext(func(w http.ResponseWriter, _ *http.Request, content string) { fmt.Fprint(w, content) }) // ignores the range
	contains(t, outcome(t, model), "GGUF q4")
}

func TestARefusalOfTheHubIsQuotedAndItsTokenStaysWithIt(t *testing.T) {
	t.Parallel()
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Error-Message", "Access is restricted for ("+r.Header.Get("Authorization")+").")
		w.WriteHeader(http.StatusForbidden)
	}))
	defer store.Close()
	hub := httptest.NewServer(http.RedirectHandler(store.URL, http.StatusFound))
	defer hub.Close()
	contains(t, outcome(t, open(t, local.Config{Model: "a/b", HubURL: hub.URL, HubToken: "hf_secret", Dir: t.TempDir()})), "403", "restricted for (); check")
}
