// Package doctor checks the settings, the model and the servers, and says what to
// do about each failure. It is no API.
package doctor

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/app/config"
	"github.com/triptych/triptych/ui/internal/app/hooks"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// A Subject is what is examined. Each part is built when its turn comes, so that findings appear as they are made.
type Subject struct {
	Settings     *config.Config
	Catalog      *catalog.Catalog
	KeyVariables []string
	Agent        session.Agent // supplies the options of a call
	Call         bool          // whether models may be called
	Forget       bool          // whether the lessons are forgotten

	Model    func() (provider.Provider, error) // started; nil if none is set
	Embedder func() (Embedder, error)          // nil if none is set
	Hub      func() (*mcpconn.Hub, error)
	Hooks    func() (*hooks.File, error) // nil if there is none
}

// An Embedder turns texts into vectors.
type Embedder interface {
	Name() string
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// A Report prints findings.
type Report struct {
	out      io.Writer
	secrets  *redact.Secrets
	failures int
}

// NewReport prints the heading, since loading the settings may ask a question below it.
func NewReport(out io.Writer, secrets *redact.Secrets, version string) *Report {
	fmt.Fprintf(out, "triptych %s on %s/%s\n", version, runtime.GOOS, runtime.GOARCH)
	r := &Report{out: out, secrets: secrets}
	r.section("Settings")
	return r
}

// BadSettings reports settings that did not load, which leaves nothing to examine.
func (r *Report) BadSettings(err error) { r.fail("%v", err) }

type doctor struct {
	*Report
	Subject
}

// Examine runs every check, and reports whether none failed.
func (r *Report) Examine(ctx context.Context, subject Subject) (healthy bool) {
	d := &doctor{r, subject}
	d.checkSettings()
	d.checkHooks()
	d.checkLessons()
	d.section("Model")
	d.checkModel(ctx)
	d.checkEmbedder(ctx)
	d.section("Endpoints")
	d.checkSources(ctx)
	d.section("MCP servers")
	d.checkServers(ctx)
	switch {
	case ctx.Err() != nil:
	case r.failures > 0:
		r.section(look.Plural(r.failures, "check") + " failed.")
	default:
		r.section("Nothing failed.")
	}
	return r.failures == 0
}

func (r *Report) section(title string) { fmt.Fprintf(r.out, "\n%s\n", title) }

func (r *Report) ok(format string, args ...any) { r.finding("ok", fmt.Sprintf(format, args...)) }

func (r *Report) note(format string, args ...any) { r.finding("note", fmt.Sprintf(format, args...)) }

func (r *Report) fail(format string, args ...any) {
	r.failures++
	r.finding("FAIL", fmt.Sprintf(format, args...))
}

func (r *Report) finding(verdict, text string) {
	text = strings.ReplaceAll(strings.TrimSpace(r.secrets.String(text)), "\n", "\n        ")
	fmt.Fprintf(r.out, "  %-5s %s\n", verdict, text)
}
