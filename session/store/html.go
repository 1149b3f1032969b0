package store

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"net/http"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/attached"
)

// The policy is a second guard: whatever the page holds, it runs nothing and fetches nothing.
const pageHead = `<!DOCTYPE html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 50rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; margin-bottom: 0 } section, details { margin: 1rem 0 }
header, summary, .note { color: #888; font-size: .875rem } summary { cursor: pointer }
.prompt { border-left: 3px solid #58f; padding-left: 1rem } .text { white-space: pre-wrap } .error { color: #e44 }
pre { background: #8882; padding: .75rem; border-radius: 6px; white-space: pre-wrap; font-size: .85rem; margin: .5rem 0 }
blockquote { margin: 1rem 0; padding-left: 1rem; border-left: 3px solid #8886 } section h1, section h2 { font-size: 1.2rem }
table { border-collapse: collapse } td, th { border: 1px solid #8886; padding: .25rem .6rem } img { max-width: 100%; display: block }
</style>
`

// WriteHTML writes the chat's current branch as one page that needs no other file,
// with its reasoning, tool calls and images.
func (c Chat) WriteHTML(w io.Writer) error {
	p := page{bufio.NewWriter(w), goldmark.New(
		goldmark.WithExtensions(extension.Table, extension.Strikethrough),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(asText{}, 0))),
	)}
	title, path := cmp.Or(c.Title, "Untitled chat"), c.Path()
	fmt.Fprint(p, pageHead)
	p.element("title", "", title)
	fmt.Fprint(p, "</head><body>\n")
	p.element("h1", "", title)
	var spent provider.Usage
	for _, entry := range c.Entries {
		if entry.Model != nil {
			spent = spent.Add(entry.Model.Usage)
		}
	}
	about := "Chat " + c.ID
	if !c.Created.IsZero() {
		about += c.Created.Local().Format(", 2006-01-02 15:04 MST")
	}
	if spent.Cost.Known {
		about += ", " + spent.CostText()
	}
	if len(path) < len(c.Entries) {
		about += ". Its other branches are left out."
	}
	p.element("p", "note", about)
	for _, entry := range path {
		p.entry(entry)
	}
	fmt.Fprint(p, "</body></html>\n")
	return p.Flush()
}

// A page's writes cannot fail; its Flush reports the first error.
type page struct {
	*bufio.Writer
	markdown goldmark.Markdown
}

// element is the one way for outside text into the page, beside Markdown.
func (p page) element(tag, class, text string) {
	if text != "" {
		fmt.Fprintf(p, "<%s class=%q>%s</%[1]s>\n", tag, class, html.EscapeString(strings.ToValidUTF8(text, "\ufffd")))
	}
}

func (p page) folded(summary string, body func()) {
	fmt.Fprint(p, "<details>")
	p.element("summary", "", summary)
	body()
	fmt.Fprint(p, "</details>\n")
}

func (p page) entry(entry session.Entry) {
	message := entry.Message
	switch {
	case entry.Kind == session.KindHook: // Its command is the user's own affair, and what it said is in the prompt or the result.
	case entry.Kind == session.KindNote:
		p.element("p", "note", message.Content)
	case entry.Tool != nil:
		p.folded(headingOf(entry), func() {
			for _, text := range []string{entry.Tool.Arguments, cmp.Or(entry.Error, message.Content)} {
				if indented, ok := jsontext.Indent(text); ok {
					text = indented
				}
				p.element("pre", "", text)
			}
		})
		p.images(message.Images)
	case entry.Kind == session.KindReply, entry.Kind == session.KindSummary:
		fmt.Fprint(p, "<section>")
		p.element("header", "", headingOf(entry))
		if message.Reasoning != "" {
			p.folded("Thinking", func() { p.element("div", "note text", strings.TrimSpace(message.Reasoning)) })
		}
		var drawn bytes.Buffer
		_ = p.markdown.Convert([]byte(strings.ToValidUTF8(message.Content, "\ufffd")), &drawn) // A buffer takes all.
		fmt.Fprint(p, &drawn)
		p.images(message.Images)
		p.element("p", "error", entry.Error)
		fmt.Fprint(p, "</section>\n")
	default:
		fmt.Fprint(p, `<section class="prompt">`)
		p.element("header", "", headingOf(entry))
		p.prompt(message.Content)
		p.images(message.Images)
		p.element("p", "error", entry.Error)
		fmt.Fprint(p, "</section>\n")
	}
}

// prompt folds what was attached, which can be far longer than what was typed.
func (p page) prompt(text string) {
	typed, files := attached.Split(text)
	p.element("div", "text", typed)
	for _, file := range files {
		p.folded("Attached: "+file.Name, func() { p.element("pre", "", file.Text) })
	}
}

// images takes each type from the bytes, since the stated one is outside text.
func (p page) images(images []provider.Image) {
	for _, image := range images {
		if kind := http.DetectContentType(image.Data); strings.HasPrefix(kind, "image/") {
			fmt.Fprintf(p, "<img alt=\"image\" src=\"data:%s;base64,%s\">\n", kind, base64.StdEncoding.EncodeToString(image.Data))
		} else {
			p.element("p", "note", fmt.Sprintf("[%s, %d bytes]", image.MIME, len(image.Data)))
		}
	}
}

// asText shows the HTML, links and images in a model's Markdown as the text that they are.
type asText struct{}

func (asText) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindHTMLBlock, ast.KindRawHTML, ast.KindLink, ast.KindImage, ast.KindAutoLink} {
		r.Register(kind, writeAsText)
	}
}

func writeAsText(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var before, after string
	switch node := node.(type) {
	case *ast.HTMLBlock:
		text := string(node.Lines().Value(source))
		if node.HasClosure() {
			text += string(node.ClosureLine.Value(source))
		}
		before = "<pre>" + html.EscapeString(text) + "</pre>"
	case *ast.RawHTML:
		before = html.EscapeString(string(node.Segments.Value(source)))
	case *ast.AutoLink:
		before = html.EscapeString(string(node.Label(source)))
	case *ast.Link:
		after = " (" + html.EscapeString(string(node.Destination)) + ")"
	case *ast.Image:
		after = " (" + html.EscapeString(string(node.Destination)) + ")"
	}
	if !entering {
		before = after
	}
	_, err := w.WriteString(before)
	return ast.WalkContinue, err
}
