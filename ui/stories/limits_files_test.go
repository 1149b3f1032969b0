//go:build linux

package stories

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// fileLimit tries a file that a command reads whole: at the limit, a byte over, vast and endless.
// content is padded with spaces. A name that starts with config/ or data/ is in that folder of ours.
func fileLimit(input, figure string, size int, name, content string, run func(*testing.T, *storytest.Home) *storytest.Result) limit {
	place := func(home *storytest.Home) string {
		return strings.NewReplacer("config/", home.ConfigDir+"/", "data/", home.DataDir+"/").Replace(name)
	}
	fits := under(func(t *testing.T, home *storytest.Home) {
		home.Write(place(home), padded(content, size, " "))
		run(t, home).Succeeds()
	})
	if size > mib {
		fits = fits.within(1024)
	}
	return limitOf(input, figure, fits, over(func(t *testing.T, home *storytest.Home) {
		refused := func() {
			t.Helper()
			if result := run(t, home).Says(filepath.Base(name), figure); result.Code == 0 {
				t.Errorf("it went on: %s", result.Stderr)
			}
		}
		path := vast(t, home, place(home))
		refused()
		if err := os.Truncate(path, int64(size)+1); err != nil {
			t.Fatal(err)
		}
		refused()
		if info, err := os.Stat(path); err != nil || info.Size() != int64(size)+1 {
			t.Errorf("the file was not left alone: %v", err)
		}
		if bottomless(t, home, place(home)); name[0] == '.' {
			run(t, home).Succeeds() // In the working folder, only regular files are read.
		} else {
			refused()
		}
	}))
}

func running(args ...string) func(*testing.T, *storytest.Home) *storytest.Result {
	return func(_ *testing.T, home *storytest.Home) *storytest.Result { return home.Run(args...) }
}

func someCertificate() string {
	web := httptest.NewTLSServer(nil)
	defer web.Close()
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}))
}

func settingLimits() []limit {
	return []limit{
		fileLimit("`config.toml`", "1 MiB", mib, "config/config.toml", "local_ports = []\n", running("sessions", "list")),
		fileLimit("`.env`", "1 MiB", mib, ".env", "A=b\n", running("sessions", "list")),
		fileLimit("A folder's `.mcp.json`", "1 MiB", mib, ".mcp.json", projectList("a", "http://127.0.0.1:1"), running("trust", "--yes")),
		fileLimit("A CA bundle", "16 MiB", 16*mib, "ca.pem", someCertificate(), func(t *testing.T, home *storytest.Home) *storytest.Result {
			return home.Run("mcp", "tools", "--mcp-ca-bundle", "ca.pem", "--mcp", bareServer(t, nil))
		}),
		fileLimit("A file of our own state", "16 MiB", 16*mib, "data/trust.json", `{"version":1}`, func(_ *testing.T, home *storytest.Home) *storytest.Result {
			home.Write(".mcp.json", projectList("a", "http://127.0.0.1:1"))
			return home.Run("trust", "--yes")
		}),
		limitOf("A theme", "64 KiB",
			under(func(t *testing.T, home *storytest.Home) {
				home.Write(home.ConfigDir+"/themes/big.toml", padded("[colors]\naccent = \"#123456\"\n", 64*kib, " "))
				screen := home.Screen(append(providertest.New(t).Flags(), "--theme", "big")...).See("Servers")
				screen.Until("the theme shows", func(string) bool { return strings.Contains(screen.Output(), "18;52;86") }).Quit()
			}),
			over(func(t *testing.T, home *storytest.Home) {
				bottomless(t, home, home.ConfigDir+"/themes/big.toml")
				home.ScreenIn(storytest.Terminal{Width: 400, Height: 30}, "--theme", "big").See("big.toml", "64 KiB")
			})),
	}
}

// asked runs ask, and checks that the model got at least size bytes.
func asked(t *testing.T, size int, run func(args []string) *storytest.Result) {
	t.Helper()
	model := providertest.New(t)
	run(askWith(model)).Succeeds()
	if got := len(model.Requests()[0].Body); got < size {
		t.Errorf("the model got %d bytes of %d", got, size)
	}
}

// unasked runs an ask that must stop before its request.
func unasked(t *testing.T, run func(args []string) *storytest.Result, says ...string) {
	t.Helper()
	model := providertest.New(t)
	if run(askWith(model)).Exits(2).Says(says...); len(model.Requests()) > 0 {
		t.Error("a request was sent")
	}
}

func prompting(home *storytest.Home, prompt string) func([]string) *storytest.Result {
	return func(args []string) *storytest.Result { return home.Run(append(args, prompt)...) }
}

func attachments(home *storytest.Home, n int) (prompt string) {
	for i := range n {
		home.Write(fmt.Sprint(i, ".txt"), "text")
		prompt += fmt.Sprint("@", i, ".txt ")
	}
	return prompt
}

func promptLimits() []limit {
	const line, png = "a line of a long log\n", "\x89PNG\r\n\x1a\n"
	editing := func(t *testing.T, home *storytest.Home, script string) *storytest.Screen {
		home.Env["EDITOR"] = "sh " + home.Write("edit.sh", script)
		return home.Screen(providertest.New(t).Flags()...).See("Servers").Type("my draft").Press("ctrl+g")
	}
	return []limit{
		limitOf("Input piped to `ask`", "16 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				asked(t, 16*mib, func(args []string) *storytest.Result { return home.Pipe(padded("", 16*mib, line), args...) })
			}).within(1024),
			over(func(t *testing.T, home *storytest.Home) {
				unasked(t, func(args []string) *storytest.Result { return feed(t, home, endless("", line), args...) }, "piped", "16 MiB")
			})),
		limitOf("A paste", "16 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				model := providertest.New(t, providertest.Text("Read it."))
				home.Screen(model.Flags()...).See("Servers").Paste(padded("", 16*mib, line)).See("[pasted #1").Press("enter").See("Read it.").Quit()
				if got := len(model.Requests()[0].Last()); got < 16*mib-2*len(line) {
					t.Errorf("the model got %d bytes", got)
				}
			}).within(2048),
			over(func(t *testing.T, home *storytest.Home) {
				home.Screen(providertest.New(t).Flags()...).See("Servers").Type("my draft").Paste(padded("", 40*mib, line)).See("16 MiB", "> my draft")
			}).within(2048)),
		limitOf("Text from `$EDITOR`", "64 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				editing(t, home, `yes "a line" | head -c 67108864 >"$1"`).See("[pasted #1")
			}).within(1024),
			over(func(t *testing.T, home *storytest.Home) {
				editing(t, home, `truncate -s 200G "$1"`).See("64 MiB", "> my draft")
			})),
		limitOf("An attached text", "4 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				asked(t, 4*mib, prompting(home, "@"+home.Write("log.txt", padded("", 4*mib, line))))
			}).within(512),
			over(func(t *testing.T, home *storytest.Home) {
				unasked(t, prompting(home, "@"+home.Write("log.txt", padded("", 4*mib+1, line))), "log.txt", "4 MiB")
				unasked(t, prompting(home, "@"+vast(t, home, "log.txt")), "log.txt", "limit")
				unasked(t, prompting(home, "@/dev/zero"), "not a regular file")
			})),
		limitOf("An attached or pasted image", "20 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				asked(t, 20*mib, prompting(home, "@"+home.Write("a.png", padded(png, 20*mib, "\x01"))))
			}).within(1024),
			over(func(t *testing.T, home *storytest.Home) {
				unasked(t, prompting(home, "@"+vast(t, home, "a.png")), "a.png", "20 MiB")
			})),
		limitOf("Files attached to a message", "50",
			under(func(t *testing.T, home *storytest.Home) { asked(t, 1000, prompting(home, attachments(home, 50))) }),
			over(func(t *testing.T, home *storytest.Home) {
				unasked(t, prompting(home, attachments(home, 51)), "50 files")
			})),
		limitOf("A chat to import", "512 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				message := padded(`{"role":"user","content":"…"},`, 34*mib, "=")
				feed(t, home, repeated("[", message, 15, `{"role":"assistant","content":"The end."}]`), "sessions", "import", "-").Succeeds()
				home.Run("sessions", "list").Prints("15 turns")
			}).within(4096),
			over(func(t *testing.T, home *storytest.Home) {
				home.Run("sessions", "import", vast(t, home, "chat.json")).Exits(1).Says("chat.json", "512 MiB", "nothing was imported")
			}),
			over(func(t *testing.T, home *storytest.Home) {
				feed(t, home, endless("[", " "), "sessions", "import", "-").Exits(1).Says("512 MiB", "nothing was imported")
			}).within(4096)),
		limitOf("A chat's title", "200 characters",
			under(func(_ *testing.T, home *storytest.Home) {
				home.Run("sessions", "rename", importChat(home, "hi"), strings.Repeat("å", 200)).Succeeds()
			}),
			over(func(_ *testing.T, home *storytest.Home) {
				home.Run("sessions", "rename", importChat(home, "the old title"), strings.Repeat("x", 100_000)).Exits(1).Says("200 characters")
				home.Run("sessions", "list").Prints("the old title")
			})),
	}
}
