package markdown

import (
	"fmt"
	"html"
	"image/color"
	"net/url"
	"strconv"
	"strings"

	glamour "charm.land/glamour/v2/ansi"
	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// maxLink is the longest address that becomes a terminal hyperlink.
const maxLink = 1000

// prose renders the text of paragraphs, headings and cells through glamour.
//
// It hands glamour elements and not source, because from source glamour drops
// Vec<String> as HTML, decodes entities into live control sequences, and pads
// every line with separately styled spaces.
type prose struct {
	parser  parser.Parser
	styles  glamour.StyleConfig
	context glamour.RenderContext
}

func newProse(l *look.Look, dim bool) *prose {
	on := new(true)
	styles := glamour.StyleConfig{
		Emph:          glamour.StylePrimitive{Italic: on},
		Strong:        glamour.StylePrimitive{Bold: on},
		Strikethrough: glamour.StylePrimitive{CrossedOut: on},
		Link:          glamour.StylePrimitive{Color: colorName(l.AccentColor), Underline: on},
		LinkText:      glamour.StylePrimitive{Color: colorName(l.AccentColor)},
	}
	styles.Code.Color = colorName(l.InlineColor)
	if dim { // Many terminals draw bold as bright.
		styles.Strong, styles.Code.StylePrimitive = styles.Emph, styles.Emph
	} else if styles.Code.Color == nil {
		styles.Code.Prefix, styles.Code.Suffix = "`", "`"
	}
	return &prose{
		styles:  styles,
		context: glamour.NewRenderContext(glamour.Options{Styles: styles}),
		parser: parser.NewParser(
			parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)),
			parser.WithInlineParsers(
				util.Prioritized(parser.NewCodeSpanParser(), 1),
				util.Prioritized(parser.NewLinkParser(), 2),
				util.Prioritized(parser.NewAutoLinkParser(), 3),
				util.Prioritized(emphasis{parser.NewEmphasisParser()}, 4),
				util.Prioritized(emphasis{extension.NewStrikethroughParser()}, 5),
				util.Prioritized(extension.NewLinkifyParser(), 6),
				util.Prioritized(mathParser{}, 7),
			),
		),
	}
}

func colorName(c color.Color) *string {
	switch c := c.(type) {
	case nil:
		return nil
	case ansi.BasicColor:
		return new(strconv.Itoa(int(c)))
	case ansi.IndexedColor:
		return new(strconv.Itoa(int(c)))
	}
	r, g, b, _ := c.RGBA()
	return new(fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8))
}

// render styles clean inline Markdown, and keeps its line breaks.
func (p *prose) render(markdown string) string {
	if !mayHaveMarkup(markdown) {
		return strings.TrimSpace(markdown)
	}
	source := []byte(markdown)
	var b strings.Builder
	for node := p.parser.Parse(text.NewReader(source)).FirstChild(); node != nil; node = node.NextSibling() {
		for _, element := range p.elements(node, source, glamour.StylePrimitive{}) {
			if err := element.Render(&b, p.context); err != nil {
				return markdown
			}
		}
	}
	return b.String()
}

// mayHaveMarkup spares most lines of reasoning and most cells the parser.
func mayHaveMarkup(s string) bool {
	return strings.ContainsAny(s, "*_`~[<&$@\\\n") || strings.Contains(s, "://") || strings.Contains(s, "www.")
}

func (p *prose) elements(parent ast.Node, source []byte, style glamour.StylePrimitive) []glamour.ElementRenderer {
	var (
		all     []glamour.ElementRenderer
		pending []byte // neighbouring text nodes make one element
	)
	add := func(elements ...glamour.ElementRenderer) {
		if len(pending) > 0 {
			all, pending = append(all, literal(unescape(string(pending)), style)), pending[:0]
		}
		all = append(all, elements...)
	}
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			if pending = append(pending, node.Value(source)...); node.SoftLineBreak() || node.HardLineBreak() {
				pending = append(pending, '\n')
			}
		case *ast.String:
			add(literal(string(node.Value), style))
		case *ast.CodeSpan:
			add(&glamour.CodeSpanElement{Text: codeText(node, source), Style: p.styles.Code.StylePrimitive})
		case *ast.Emphasis:
			add(&glamour.EmphasisElement{Level: node.Level, Children: p.elements(node, source, style)})
		case *gfm.Strikethrough:
			if tildes := node.Pos(); tildes >= 0 && !strings.HasPrefix(string(source[tildes:]), "~~") {
				// One tilde means "about" far more often than "struck out".
				add(literal("~", style))
				add(append(p.elements(node, source, style), literal("~", style))...)
			} else {
				add(p.elements(node, source, p.styles.Strikethrough)...)
			}
		case *ast.AutoLink:
			add(p.link(nil, string(node.Label(source)))...)
		case *ast.Link:
			add(p.link(p.elements(node, source, style), unescape(string(node.Destination)))...)
		case *ast.Image:
			add(literal("image: ", style))
			add(p.link(p.elements(node, source, style), unescape(string(node.Destination)))...)
		}
	}
	add()
	return all
}

// link always shows the address, and lets the terminal open only those of the web.
func (p *prose) link(label []glamour.ElementRenderer, address string) []glamour.ElementRenderer {
	if len(label) == 1 {
		if only, ok := label[0].(*glamour.BaseElement); ok && only.Token == address {
			label = nil
		}
	}
	onWeb := strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
	unusual := strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' })
	if _, err := url.Parse(address); err == nil && onWeb && !unusual && len(address) <= maxLink {
		return []glamour.ElementRenderer{&glamour.LinkElement{URL: address, Children: label, SkipText: len(label) == 0}}
	}
	if len(label) > 0 {
		label = append(label, literal(" ", glamour.StylePrimitive{}))
	}
	return append(label, literal(address, p.styles.Link))
}

// literal protects backslashes, which glamour would take for escapes a second time.
func literal(plain string, style glamour.StylePrimitive) glamour.ElementRenderer {
	return &glamour.BaseElement{Token: strings.ReplaceAll(plain, `\`, `\\`), Style: style}
}

func codeText(span ast.Node, source []byte) string {
	var b strings.Builder
	for node := span.FirstChild(); node != nil; node = node.NextSibling() {
		if part, ok := node.(*ast.Text); ok {
			b.Write(part.Value(source))
		}
	}
	return strings.ReplaceAll(b.String(), "\n", " ")
}

// unescape resolves backslashes, entities and <br>, and cleans what an entity has made.
func unescape(s string) string {
	const longestEntity = 32
	var b strings.Builder
	for {
		i := strings.IndexAny(s, `\&<`)
		if i < 0 {
			return b.String() + s
		}
		b.WriteString(s[:i])
		s = s[i:]
		size, meaning := 1, s[:1]
		switch ahead := s[:min(len(s), longestEntity)]; {
		case s[0] == '\\' && len(s) > 1 && util.IsPunct(s[1]):
			size, meaning = 2, s[1:2]
		case s[0] == '&':
			name, _, closed := strings.Cut(ahead[1:], ";")
			if _, named := util.LookUpHTML5EntityByName(name); closed && (named || isNumericEntity(name)) {
				size = len(name) + 2
				meaning = termtext.Clean(html.UnescapeString(s[:size]))
			}
		case strings.HasPrefix(ahead, "<br>"), strings.HasPrefix(ahead, "<br/>"), strings.HasPrefix(ahead, "<br />"):
			size, meaning = strings.IndexByte(s, '>')+1, "\n"
		}
		b.WriteString(meaning)
		s = s[size:]
	}
}

func isNumericEntity(name string) bool {
	return len(name) > 1 && name[0] == '#' && strings.Trim(name[1:], "0123456789xXabcdefABCDEF") == ""
}
