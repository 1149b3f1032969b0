//go:build unix

package stories

import (
	"io"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"
	"time"

	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func TestAReplyThatCameDuringASleepWinsOverTheIdleLimit(t *testing.T) {
	t.Parallel()
	started := make(chan *storytest.Process, 1)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body) // The reply could not be sent while a part of it was outstanding.
		ask := <-started
		ask.Signal(syscall.SIGSTOP)
		time.Sleep(1100 * time.Millisecond)
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"Awake."},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
		_ = http.NewResponseController(w).Flush()
		ask.Signal(syscall.SIGCONT)
	}))
	defer model.Close()
	ask := storytest.New(t).Spawn("ask", "--api-base", model.URL+"/v1", "--model", "m", "--idle-timeout", "1", "go")
	started <- ask
	ask.Wait().Succeeds().Prints("Awake.")
}
