//go:build unix

package stories

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// stubbornServer is a server whose own child ignores every polite signal, and writes its id to the file server.pid.
func stubbornServer(t *testing.T) string {
	script := `(trap '' TERM INT HUP; exec sleep 600) & echo $! >server.pid; exec ` + mcptest.Command(t)
	return "plant=" + shellquote.Join("sh", "-c", script)
}

func awaitPID(t *testing.T, home *storytest.Home, file string) (pid int) {
	t.Helper()
	storytest.Until(t, file+" is written", func() bool {
		if home.Exists(file) {
			pid, _ = strconv.Atoi(strings.TrimSpace(home.Read(file)))
		}
		return pid != 0
	})
	return pid
}

func TestASignalRestoresTheTerminalAndLeavesNoDescendant(t *testing.T) {
	t.Parallel()
	const shellCall = `{"command":"sleep 600 & echo $! >bash.pid; wait"}`
	for name, c := range map[string]struct {
		signal  syscall.Signal
		command []string
	}{
		"screen TERM": {syscall.SIGTERM, nil},
		"screen HUP":  {syscall.SIGHUP, nil},
		"screen INT":  {syscall.SIGINT, nil},
		"screen QUIT": {syscall.SIGQUIT, nil},
		"ask":         {syscall.SIGTERM, []string{"ask", "go"}},
		"mcp call":    {syscall.SIGINT, []string{"mcp", "call", "bash", shellCall}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home, model := storytest.New(t), providertest.New(t, callOf("bash", shellCall))
			screen := home.Screen(append(append(c.command, model.Flags()...), "--yes", "--bash-enabled", "--mcp", stubbornServer(t))...)
			if c.command == nil {
				screen.See("Servers").Say("go")
			}
			descendants := []int{awaitPID(t, home, "server.pid"), awaitPID(t, home, "bash.pid")}
			screen.Signal(c.signal)
			screen.Exits(130)
			for _, pid := range descendants {
				storytest.Until(t, "a grandchild has ended", func() bool { return !storytest.Alive(pid) })
			}
		})
	}
}

func TestQuittingLeavesNoDescendant(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	screen := home.Screen(append(providertest.New(t).Flags(), "--mcp", stubbornServer(t))...).Match(`plant .*\d+ tools`)
	pid := awaitPID(t, home, "server.pid")
	screen.Quit()
	storytest.Until(t, "the grandchild has ended", func() bool { return !storytest.Alive(pid) })
}

func TestAPromptEnteredBeforeTheFirstFrameIsSent(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, providertest.Text("Got it"))
	script := `until [ -e typed ]; do sleep 0.05; done; exec "$@"`
	command := home.Command("sh", append([]string{"-c", script, "sh", storytest.Binary(t)}, model.Flags()...)...)
	screen := home.StartScreen(storytest.Terminal{Width: 120, Height: 30}, command).Type("early").Press("enter").Type("and more").See("and more")
	home.Write("typed", "")
	screen.See("Got it", "> and more").Gone("esc stop").Press("ctrl+c").Gone("and more").Quit()
	if got := model.Requests()[0].Last(); got != "early" {
		t.Errorf("the prompt was %q", got)
	}
}
