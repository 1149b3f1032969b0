// Package htmltext turns a web page into the text that its reader sees. It is no API.
package htmltext

import (
	"bytes"
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Options choose what of the page's structure stays in the text.
type Options struct {
	// Outline marks headings and code as Markdown does, and leaves out navigation.
	Outline bool
	// Base, if set, puts each link's address after its text.
	Base *url.URL
}

// Convert reads a page in UTF-8. Paragraphs are separated by blank lines, and
// preformatted text keeps its layout.
func Convert(page io.Reader, opts Options) (string, error) {
	root, err := html.ParseWithOptions(page, html.ParseOptionEnableScripting(false))
	if err != nil {
		return "", fmt.Errorf("read HTML: %w", err)
	}
	w := writer{Options: opts}
	w.children(root)
	return string(bytes.TrimSpace(w.out)), nil
}

type writer struct {
	Options
	out          []byte
	breaks       int    // line ends owed before the next text
	prefix       string // and a bullet or heading mark
	space        bool
	preformatted bool
}

func (w *writer) children(n *html.Node) {
	for child := range n.ChildNodes() {
		switch {
		case child.Type == html.TextNode:
			w.text(child.Data)
		case child.Type == html.ElementNode && !w.hidden(child):
			w.element(child)
		}
	}
}

func (w *writer) hidden(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Svg, atom.Iframe, atom.Select, atom.Noscript:
		return true
	case atom.Nav:
		return w.Outline
	}
	_, hidden := attribute(n, "hidden")
	return hidden
}

func (w *writer) element(n *html.Node) {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		if w.Outline {
			w.prefix = strings.Repeat("#", int(n.Data[1]-'0')) + " "
		}
		w.block(n, 2)
		w.prefix = ""
	case atom.P, atom.Title, atom.Ul, atom.Ol, atom.Dl, atom.Table, atom.Blockquote, atom.Section, atom.Article, atom.Hr:
		w.block(n, 2)
	case atom.Div, atom.Tr, atom.Br, atom.Dt, atom.Dd, atom.Header, atom.Footer, atom.Nav, atom.Main, atom.Aside,
		atom.Figcaption, atom.Caption, atom.Summary, atom.Form, atom.Address:
		w.block(n, 1)
	case atom.Li:
		w.prefix = "- "
		w.block(n, 1)
		w.prefix = ""
	case atom.Td, atom.Th:
		if w.breaks == 0 {
			w.text(" | ")
		}
		w.children(n)
	case atom.Pre:
		w.code(n)
	case atom.Img:
		alt, _ := attribute(n, "alt")
		w.text(" " + alt + " ")
	case atom.A:
		w.link(n)
	default:
		w.children(n)
	}
}

func (w *writer) block(n *html.Node, breaks int) {
	w.breaks = max(w.breaks, breaks)
	w.children(n)
	w.breaks = max(w.breaks, breaks)
}

func (w *writer) code(n *html.Node) {
	outer := w.preformatted
	fenced := w.Outline && !outer
	w.breaks, w.preformatted = 2, true
	if fenced {
		w.text("```\n")
	}
	w.children(n)
	if fenced {
		w.out = append(bytes.TrimRight(w.out, "\n"), "\n```"...)
	}
	w.breaks, w.preformatted = 2, outer
}

func (w *writer) link(n *html.Node) {
	start := len(w.out)
	w.children(n)
	href, _ := attribute(n, "href")
	if w.Base == nil || w.preformatted || len(w.out) == start || href == "" || href[0] == '#' {
		return
	}
	target, err := w.Base.Parse(href)
	if err == nil && strings.HasPrefix(target.Scheme, "http") && !bytes.Contains(w.out[start:], []byte(href)) {
		target.User = nil
		w.text(" (" + target.String() + ")")
	}
}

func (w *writer) text(text string) {
	for _, r := range text {
		if !w.preformatted && unicode.IsSpace(r) {
			w.space = true
			continue
		}
		if w.breaks > 0 {
			w.out = append(w.out, "\n\n"[:w.breaks]...)
		} else if w.space {
			w.out = append(w.out, ' ')
		}
		w.out = append(append(w.out, w.prefix...), string(r)...)
		w.breaks, w.prefix, w.space = 0, "", false
	}
}

func attribute(n *html.Node, name string) (string, bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}
