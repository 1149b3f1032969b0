package servers

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/yosida95/uritemplate/v3"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A reading is a viewer on what a server is asked for: a resource or a prompt.
type reading struct {
	*Pane
	viewer  *dialog.Viewer
	as      shell.Attachment
	fetch   fetch
	asked   int // counts the requests, so that only the last one's answer shows
	actions map[keys.Action]func(int)
}

type fetch func(context.Context) (text string, contents []mcpconn.Content, err error)

// openReading opens the viewer at once, and fills it when the answer comes.
func (p *Pane) openReading(title string, as shell.Attachment, get fetch, actions map[keys.Action]func(int)) *reading {
	r := &reading{Pane: p, as: as, fetch: get, actions: actions}
	ctx, stop := context.WithCancel(p.s.Context())
	actions[keys.ResultAgain] = func(int) { r.read(ctx) }
	r.viewer = dialog.OpenViewer(p.s, dialog.ViewerSpec{
		Title: title, Tabs: []dialog.Tab{{Name: "Text", Empty: "Reading" + p.s.Look.Glyph.Ellipsis}},
		Scope: keys.Result, Actions: actions, Closed: stop,
	})
	r.read(ctx)
	return r
}

func (r *reading) read(ctx context.Context) {
	r.asked++
	asked := r.asked
	r.s.Go(func(context.Context) func() {
		text, contents, err := r.fetch(ctx)
		return func() {
			if asked != r.asked {
				return
			}
			r.actions[keys.ResultAttach] = func(int) {
				r.s.Close(r.viewer)
				r.attach(r.as, text, contents)
			}
			if err != nil {
				delete(r.actions, keys.ResultAttach)
				text = r.s.Look.Glyph.Failed + " " + err.Error()
			}
			r.viewer.SetTabs(r.contentTabs("Text", strings.TrimSuffix(path.Base(r.as.Label), path.Ext(r.as.Label)), text, contents))
		}
	})
}

// attachFetched puts what get brings in the next message.
func (p *Pane) attachFetched(as shell.Attachment, get fetch) {
	p.s.Go(func(ctx context.Context) func() {
		text, contents, err := get(ctx)
		if err != nil {
			return func() { p.s.Warn(fmt.Errorf("%s: %w", as.Label, err)) }
		}
		return func() { p.attach(as, text, contents) }
	})
}

func (p *Pane) fetchResource(serverName, uri string) fetch {
	return func(ctx context.Context) (string, []mcpconn.Content, error) {
		contents, err := p.hub.ReadResource(ctx, serverName, uri)
		return joinContents(contents), contents, err
	}
}

// openResource shows a resource, and while it is subscribed to, each change of it.
func (p *Pane) openResource(serverName, uri string) *reading {
	r := p.openReading(uri, shell.Attachment{Label: uri}, p.fetchResource(serverName, uri), map[keys.Action]func(int){
		keys.ResultSubscribe: func(int) { p.toggleSubscription(serverName, uri) },
	})
	shown, _ := p.subscription(serverName, uri)
	p.watchers[r.viewer] = func() {
		changed, subscribed := p.subscription(serverName, uri)
		switch {
		case !subscribed:
			r.viewer.SetTitle(uri)
		case changed.IsZero():
			r.viewer.SetTitle(uri + p.s.Look.Glyph.Sep + "subscribed")
		default:
			r.viewer.SetTitle(uri + p.s.Look.Glyph.Sep + "changed " + changed.Format(time.TimeOnly))
		}
		if changed.After(shown) {
			shown = changed
			r.viewer.Do(keys.ResultAgain)
		}
	}
	p.watchers[r.viewer]()
	return r
}

// openTemplate asks for a template's variables, and shows the resource that they name.
func (p *Pane) openTemplate(t mcpconn.Template) {
	p.askURI(t, func(uri string) {
		r := p.openResource(t.Server, uri)
		r.actions[keys.ResultEdit] = func(int) {
			p.s.Close(r.viewer)
			p.openTemplate(t)
		}
	})
}

func (p *Pane) subscription(serverName, uri string) (changed time.Time, subscribed bool) {
	if s := find(p.servers, serverName); s != nil {
		changed, subscribed = s.Subscribed[uri]
	}
	return changed, subscribed
}

func (p *Pane) subscribe(r row) {
	if r.item == nil || r.item.resource == nil {
		p.s.Warn(errors.New("select a resource to subscribe to; for a template, open it first"))
		return
	}
	p.toggleSubscription(r.server.Name, r.item.id)
}

func (p *Pane) toggleSubscription(serverName, uri string) {
	_, was := p.subscription(serverName, uri)
	done := "Subscribed to "
	if was {
		done = "No longer subscribed to "
	}
	p.work(done+uri, func(ctx context.Context) error { return p.hub.Subscribe(ctx, serverName, uri, !was) })
}

// askURI asks for a template's variables.
func (p *Pane) askURI(t mcpconn.Template, then func(uri string)) {
	template, err := uritemplate.New(t.URITemplate)
	if err != nil {
		p.s.Warn(fmt.Errorf("%s is not a URI template: %w", t.URITemplate, err))
		return
	}
	_, query, _ := strings.Cut(t.URITemplate, "{?")
	var blanks []mcpconn.PromptArgument
	for _, name := range template.Varnames() {
		blanks = append(blanks, mcpconn.PromptArgument{Name: name, Required: !strings.Contains(query, name)})
	}
	question := blankForm{server: t.Server, title: "Read " + t.URITemplate, note: t.Description, verb: "read", blanks: blanks}
	question.completes.Template = t.URITemplate
	p.askBlanks(question, nil, func(given map[string]string) {
		values := uritemplate.Values{}
		for name, value := range given {
			values.Set(name, uritemplate.String(value))
		}
		if uri, err := template.Expand(values); err != nil {
			p.s.Warn(err)
		} else {
			then(uri)
		}
	})
}
