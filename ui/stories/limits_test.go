//go:build linux

package stories

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	// cheapMiB caps the trials that every test run makes.
	cheapMiB = 256
)

// A limit is a row of docs/reference/limits.md, with what tries it on the real binary.
type limit struct {
	input, figure string
	trials        []trial
}

// A trial runs under a cap on memory, and gives each program a minute, or five if it is costly.
// Both only stop a runaway, so they are generous.
type trial struct {
	name   string
	capMiB int
	costly bool
	run    func(*testing.T, *storytest.Home)
}

// under shows that an input at or just under the limit works.
func under(run func(*testing.T, *storytest.Home)) trial { return trial{"under", cheapMiB, false, run} }

// over shows what one far over the limit, or endless, gets.
func over(run func(*testing.T, *storytest.Home)) trial { return trial{"over", cheapMiB, false, run} }

// within gives a trial its own cap, and leaves it to .ci/interop.d/limits.
func (t trial) within(capMiB int) trial {
	t.capMiB, t.costly = capMiB, true
	return t
}

func limitOf(input, figure string, trials ...trial) limit { return limit{input, figure, trials} }

func allLimits() []limit {
	return slices.Concat(settingLimits(), guidanceLimits(), promptLimits(), modelLimits(), serverLimits(), toolLimits(), toolsetLimits(), tableLimits(), backendLimits())
}

func tryLimits(t *testing.T, costly bool) {
	for _, l := range allLimits() {
		for _, try := range l.trials {
			if try.costly != costly {
				continue
			}
			t.Run(strings.ReplaceAll(l.input, "`", "")+"/"+try.name, func(t *testing.T) {
				if !costly {
					t.Parallel()
				}
				home := storytest.New(t)
				home.CapMiB, home.Slow = try.capMiB, costly
				try.run(t, home)
			})
		}
	}
}

func TestCheapLimits(t *testing.T) {
	t.Parallel()
	tryLimits(t, false)
}

func TestEachDocumentedLimitIsTriedOnBothSides(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/reference/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	sizes, _, _ := strings.Cut(string(page), "## Not tried here")
	documented := map[string]string{}
	for line := range strings.Lines(sizes) {
		if cells := strings.Split(strings.TrimPrefix(line, "| "), " | "); len(cells) == 3 && cells[0] != "Input" {
			documented[cells[0]] = cells[1]
		}
	}
	for _, l := range allLimits() {
		if documented[l.input] != l.figure {
			t.Errorf("%s: the page says %q, and the trials %q", l.input, documented[l.input], l.figure)
		}
		delete(documented, l.input)
		for _, side := range []string{"under", "over"} {
			if !slices.ContainsFunc(l.trials, func(t trial) bool { return t.name == side }) {
				t.Errorf("%s is not tried %s its limit", l.input, side)
			}
		}
	}
	for input := range documented {
		t.Errorf("%s has no trial", input)
	}
}

// padded fills text up to size bytes with pad, at its ellipsis or else at its end.
func padded(text string, size int, pad string) string {
	head, tail, _ := strings.Cut(text, "…")
	room := size - len(head) - len(tail)
	return head + strings.Repeat(pad, room/len(pad)) + strings.Repeat(" ", room%len(pad)) + tail
}

// vast makes a sparse file: it takes no room, and reading it all would take minutes and all memory.
func vast(t *testing.T, home *storytest.Home, name string) string {
	t.Helper()
	path := home.Write(name, "")
	if err := os.Truncate(path, 200<<30); err != nil {
		t.Fatal(err)
	}
	return path
}

// bottomless makes a name for a device that never ends.
func bottomless(t *testing.T, home *storytest.Home, name string) string {
	t.Helper()
	path := home.Write(name, "")
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("/dev/zero", path); err != nil {
		t.Fatal(err)
	}
	return path
}

// A cycle reads as its text, over and over.
type cycle struct {
	text string
	at   int
}

func (c *cycle) Read(p []byte) (int, error) {
	n := copy(p, c.text[c.at:])
	c.at = (c.at + n) % len(c.text)
	return n, nil
}

func endless(head, piece string) io.Reader {
	return io.MultiReader(strings.NewReader(head), &cycle{text: strings.Repeat(piece, max(1, 64*kib/len(piece)))})
}

func repeated(head, piece string, times int, tail string) io.Reader {
	return io.MultiReader(io.LimitReader(endless(head, piece), int64(len(head)+times*len(piece))), strings.NewReader(tail))
}

func feed(t *testing.T, home *storytest.Home, stdin io.Reader, args ...string) *storytest.Result {
	t.Helper()
	cmd := home.Command(storytest.Binary(t), args...)
	cmd.Stdin = stdin
	return home.Start(cmd).Wait()
}

// website serves on loopback until the test ends, and returns its address.
func website(t *testing.T, handle http.HandlerFunc) string {
	web := httptest.NewServer(handle)
	t.Cleanup(func() { web.CloseClientConnections(); web.Close() })
	return web.URL
}

// pour answers with body, until that ends or the client hangs up.
func pour(w http.ResponseWriter, contentType string, body io.Reader) {
	w.Header().Set("Content-Type", contentType)
	_, _ = io.Copy(w, body)
}
