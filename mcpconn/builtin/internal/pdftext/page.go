package pdftext

import (
	"bytes"
	"math"

	"github.com/ledongthuc/pdf"
)

// A matrix is PDF's [a b c d e f].
type matrix [6]float64

var identity = matrix{1, 0, 0, 1, 0, 0}

func (m matrix) then(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

func shift(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }

// A state is what the operators q and Q save and restore.
type state struct {
	transform                                    matrix
	font                                         *font
	size, stretch, leading, charSpace, wordSpace float64
}

// A page follows the operators that place text. A PDF often has no spaces or
// line ends, only positions, so the gaps between glyphs tell where they are.
type page struct {
	*document
	state
	saved     []state
	pen, line matrix
	// Where the last glyph ended, and whether that is only a guess.
	endX, endY       float64
	begun, endUnsure bool
}

func (p *page) run(contents, resources pdf.Value, depth int) {
	fonts, named := resources.Key("Font"), map[string]*font{}
	p.interpret(contents, func(stack *pdf.Stack, operator string) {
		if p.ctx.Err() != nil || p.text.Len() > p.limit {
			panic("stopped")
		}
		var args [6]pdf.Value // No operator of ours takes more.
		for stack.Len() > len(args) {
			stack.Pop()
		}
		for i := stack.Len() - 1; i >= 0; i-- {
			args[i] = stack.Pop()
		}
		switch operator {
		case "Tf":
			name := args[0].Name()
			if named[name] == nil {
				named[name] = p.loadFont(fonts.Key(name))
			}
			p.font, p.size = named[name], args[1].Float64()
		case "Do":
			p.drawForm(resources.Key("XObject").Key(args[0].Name()), resources, depth)
		default:
			p.apply(operator, args)
		}
	})
}

func matrixOf(number func(i int) pdf.Value) (m matrix) {
	for i := range m {
		m[i] = number(i).Float64()
	}
	return m
}

func (p *page) drawForm(form, resources pdf.Value, depth int) {
	if form.Key("Subtype").Name() != "Form" || depth >= maxDepth/4 {
		return
	}
	outer := p.state
	if m := form.Key("Matrix"); m.Len() == len(identity) {
		p.transform = matrixOf(m.Index).then(p.transform)
	}
	if own := form.Key("Resources"); !own.IsNull() {
		resources = own
	}
	p.run(form, resources, depth+1)
	p.state = outer
}

func (p *page) apply(operator string, args [6]pdf.Value) {
	const deepestSave = 1000
	switch first, second := args[0].Float64(), args[1].Float64(); operator {
	case "q":
		p.saved = append(p.saved[:min(len(p.saved), deepestSave)], p.state)
	case "Q":
		if last := len(p.saved) - 1; last >= 0 {
			p.state, p.saved = p.saved[last], p.saved[:last]
		}
	case "cm":
		p.transform = matrixOf(func(i int) pdf.Value { return args[i] }).then(p.transform)
	case "BT":
		p.startLine(identity)
	case "Tm":
		p.startLine(matrixOf(func(i int) pdf.Value { return args[i] }))
	case "TD":
		p.leading = -second
		fallthrough
	case "Td":
		p.startLine(shift(first, second).then(p.line))
	case "T*":
		p.nextLine()
	case "TL":
		p.leading = first
	case "Tc":
		p.charSpace = first
	case "Tw":
		p.wordSpace = first
	case "Tz":
		p.stretch = first / 100
	case `"`:
		p.wordSpace, p.charSpace, args[0] = first, second, args[2]
		fallthrough
	case "'":
		p.nextLine()
		fallthrough
	case "Tj":
		p.show(args[0].RawString())
	case "TJ":
		for i := range args[0].Len() {
			part := args[0].Index(i)
			p.advance(-part.Float64() / 1000 * p.size)
			p.show(part.RawString())
		}
	}
}

func (p *page) startLine(at matrix) {
	p.pen, p.line, p.endUnsure = at, at, p.font != nil && p.font.widths == nil
}

func (p *page) nextLine() { p.startLine(shift(0, -p.leading).then(p.line)) }

func (p *page) advance(by float64) { p.pen = shift(by*p.stretch, 0).then(p.pen) }

func (p *page) show(codes string) {
	for p.font != nil && len(codes) >= p.font.codeBytes {
		text, width := p.font.glyph(codes[:p.font.codeBytes])
		spacing := p.charSpace
		if p.font.codeBytes == 1 && codes[0] == ' ' {
			spacing += p.wordSpace
		}
		codes = codes[p.font.codeBytes:]
		if gap := p.gap(); gap != " " || text != " " && !bytes.HasSuffix(p.text.Bytes(), []byte(" ")) {
			p.text.WriteString(gap)
		}
		p.text.WriteString(text)
		p.advance(width * p.size)
		end := p.pen.then(p.transform)
		p.endX, p.endY, p.begun, p.endUnsure = end[4], end[5], p.begun || text != "", false
		p.advance(spacing)
	}
}

// gap says what lies between the last glyph and the pen.
func (p *page) gap() string {
	at := p.pen.then(p.transform)
	scale, dx, dy := math.Hypot(at[0], at[1]), at[4]-p.endX, at[5]-p.endY
	// Both are in ems, along the line and across it, however the text is turned.
	along := (dx*at[0] + dy*at[1]) / (scale * scale * math.Abs(p.size))
	across := math.Abs(dy*at[0]-dx*at[1]) / (scale * math.Hypot(at[2], at[3]) * math.Abs(p.size))
	switch {
	case !p.begun:
	case across > 1.7:
		return "\n\n"
	case across > 0.6:
		return "\n"
	case along > 0.17, along < -1, p.endUnsure:
		return " "
	}
	return ""
}
