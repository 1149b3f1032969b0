package stories

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider/local/localtest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// localHome has a stand-in for llama-server, and for Hugging Face with one model.
func localHome(t *testing.T) (*storytest.Home, *localtest.Hub) {
	t.Helper()
	home := storytest.New(t)
	hub := localtest.NewHub(t, map[string]string{"tiny-Q4_K_M.gguf": "GGUF-tiny" + strings.Repeat(" ", 1991)})
	home.Configure("llama_server = " + strconv.Quote(storytest.Build(t, "provider/local/localtest/llama-server")))
	home.Env["HF_ENDPOINT"] = hub.URL
	return home, hub
}

func awaitServerGone(t *testing.T, answer string) {
	t.Helper()
	_, rest, _ := strings.Cut(answer, "pid ")
	pid, err := strconv.Atoi(strings.Fields(rest)[0])
	if err != nil {
		t.Fatal(err)
	}
	storytest.Until(t, "llama-server has ended", func() bool { return !storytest.Alive(pid) })
}

func TestALocalModelIsDownloadedWithConsentAndStoppedOnASwitch(t *testing.T) {
	t.Parallel()
	home, hub := localHome(t)
	hub.FailNext(localtest.StallHalfway)
	const question, command = "(2 kB)", "/model local/" + localtest.Repository
	screen := home.Screen().See("No model is set").Say(command).Answer(question, "n").See("was declined")
	if got := hub.Downloads(); len(got) > 0 {
		t.Fatalf("downloaded without consent: %v", got)
	}
	screen.Say(command).Answer(question, "y").See("Downloading", "50%", "1 kB of 2 kB").Press("esc").See("The download is stopped")
	screen.Say(command).Answer(question, "y").See("The model is now").Say("hi").See("runs GGUF-tiny")

	home.Write("own.gguf", "GGUF-own")
	firstAnswer := screen.Text()
	screen.Say("/model local/own.gguf").See("own.gguf")
	awaitServerGone(t, firstAnswer)
	screen.Say("/model").See(localtest.Repository+":Q4_K_M", "downloaded").Press("esc").Gone("downloaded").Quit()

	home.Dir = t.TempDir()
	awaitServerGone(t, home.Run("ask", "hi").Succeeds().Prints("runs GGUF-own").Stdout)
}

func TestALocalModelThatFailsIsNoLongerSaidToLoad(t *testing.T) {
	t.Parallel()
	home, _ := localHome(t)
	home.Write("bad.gguf", "junk")
	home.Screen().See("No model is set").Say("/model local/bad.gguf").See("Cannot use", "did not start").Lacks("Loading").Quit()
}

func TestAskDownloadsOnlyWithYes(t *testing.T) {
	t.Parallel()
	home, hub := localHome(t)
	args := []string{"ask", "--model", "local/" + localtest.Repository, "hi"}
	home.Run(args...).Exits(2).Says("tiny-Q4_K_M.gguf", "--yes")
	home.Run(append(args, "--yes")...).Succeeds().Says("downloaded 2 kB of 2 kB")
	home.Run(args...).Succeeds().Prints("runs GGUF-tiny")
	if got := hub.Downloads(); len(got) != 1 {
		t.Errorf("downloads: %v", got)
	}
}

func TestALocalModelHeedsTheRetryAndSilenceSettings(t *testing.T) {
	t.Parallel()
	home, _ := localHome(t)
	ask := []string{"ask", "--yes", "--model", "local/" + localtest.Repository}
	home.Run(append(ask, "--max-retries", "0", "be busy")...).Exits(1).Says("no slot is free").Omits("trying again")
	home.Run(append(ask, "--max-retries", "0", "--idle-timeout", "0.2", "be silent")...).Exits(1).Says("200ms")
}

func TestASignalStopsTheLocalServer(t *testing.T) {
	t.Parallel()
	home, _ := localHome(t)
	screen := home.Screen("--model", "local/"+home.Write("m.gguf", "GGUF-m")).See("Servers").Say("hi").See("runs GGUF-m")
	answer := screen.Text()
	screen.Signal(os.Interrupt)
	screen.Wait()
	awaitServerGone(t, answer)
}

func TestAMissingLlamaServerSaysHowToInstallIt(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Env["PATH"] = filepath.Join(home.Root, "nowhere")
	home.Run("ask", "--model", "local/a/b", "hi").Exits(2).Says("llama-server", "install")
}
