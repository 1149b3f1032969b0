// Package htmltext turns a web page into what its reader sees, as Markdown.
package htmltext

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
)

// maxIndents bounds nested lists and quotations, each of which indents every line inside it.
const maxIndents = 8

// Convert reads a page. With the page's address, links keep their targets. With
// nil, the text is for searching, so they lose them and navigation is left out.
func Convert(page string, address *url.URL) (string, error) {
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return "", fmt.Errorf("read HTML: %w", err)
	}
	simplify(root, address, 0)
	c := converter.NewConverter(
		converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(
			commonmark.WithListEndComment(false), commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip))),
	)
	// The library writes < as &lt; for a renderer's sake, but a model reads this text.
	c.Register.TextTransformer(func(_ converter.Context, text string) string { return html.EscapeString(text) }, converter.PriorityEarly)
	c.Register.TextTransformer(func(_ converter.Context, text string) string { return html.UnescapeString(text) }, converter.PriorityLate)
	// Its table plugin gives up on a table with blocks in it, and pads every cell to the widest.
	for tag, after := range map[string]string{"td": " | ", "th": " | ", "tr": "\n"} {
		c.Register.RendererFor(tag, converter.TagTypeBlock, func(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
			ctx.RenderChildNodes(ctx, w, n)
			if n.NextSibling != nil || tag == "tr" {
				_, _ = w.WriteString(after) // It writes to memory.
			}
			return converter.RenderSuccess
		}, converter.PriorityEarly)
	}
	text, err := c.ConvertNode(root)
	return string(text), err
}

// simplify drops what a reader does not see, and the markup that would only be noise.
func simplify(parent *html.Node, address *url.URL, indents int) {
	for _, n := range slices.Collect(parent.ChildNodes()) {
		if n.Type != html.ElementNode {
			continue
		}
		inside := indents
		switch tag := n.Data; {
		case attribute(n, "hidden") != nil, tag == "template", tag == "svg", tag == "select", tag == "nav" && address == nil:
			parent.RemoveChild(n)
			continue
		case tag == "head", tag == "title":
			n.Data = "p"
		case tag == "img":
			n.Type, n.Data = html.TextNode, " "
			if alt := attribute(n, "alt"); alt != nil {
				n.Data += alt.Val + " "
			}
		case tag == "a" && !resolve(attribute(n, "href"), address), tag == "b", tag == "strong", tag == "i", tag == "em":
			n.Data = "span"
		case tag == "ul", tag == "ol", tag == "blockquote":
			if inside++; inside > maxIndents {
				n.Data = "div"
			}
		}
		simplify(n, address, inside)
	}
}

// resolve makes a link absolute, and reports whether it leads to another web page.
func resolve(href *html.Attribute, address *url.URL) bool {
	if href == nil || address == nil || href.Val == "" || href.Val[0] == '#' {
		return false
	}
	target, err := address.Parse(strings.TrimSpace(href.Val))
	if err != nil {
		return false
	}
	target.User = nil
	href.Val = target.String()
	return strings.HasPrefix(target.Scheme, "http")
}

func attribute(n *html.Node, name string) *html.Attribute {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return &n.Attr[i]
	}
	return nil
}
