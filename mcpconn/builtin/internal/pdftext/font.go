package pdftext

import (
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/ledongthuc/pdf"
)

const lastCode = 0xffff

// A font says what each code of a string means, and how wide it is.
type font struct {
	codeBytes    int
	texts        map[int]string
	fallback     pdf.TextEncoding // for codes that texts lacks; nil if they mean nothing
	widths       map[int]float64  // in ems; nil for a standard font, which lists none
	defaultWidth float64
}

func (d *document) loadFont(v pdf.Value) *font {
	key := v.String() // with its references, which tell one font from another
	if f := d.fonts[key]; f != nil {
		return f
	}
	f := &font{codeBytes: 1, texts: map[int]string{}, defaultWidth: 0.5}
	d.fonts[key] = f
	if v.Key("Subtype").Name() == "Type0" {
		f.codeBytes = 2
		f.readWideWidths(v.Key("DescendantFonts").Index(0))
		if name := v.Key("Encoding").Name(); strings.Contains(name, "UCS2") || strings.Contains(name, "UTF16") {
			f.fallback = utf16Encoding{}
		}
	} else {
		f.readWidths(v)
	}
	if toUnicode := v.Key("ToUnicode"); toUnicode.Kind() == pdf.Stream {
		f.readMap(d, toUnicode, v)
	}
	if f.codeBytes == 1 && (len(f.texts) == 0 || !v.Key("Encoding").IsNull()) {
		f.fallback = (&pdf.Font{V: v}).Encoder()
	}
	return f
}

func (f *font) glyph(raw string) (text string, width float64) {
	code := codeOf(raw)
	text, known := f.texts[code]
	if !known && f.fallback != nil {
		text = printable(f.fallback.Decode(raw))
		f.texts[code] = text
	}
	if width, known = f.widths[code]; !known {
		width = f.defaultWidth
	}
	return text, width
}

func codeOf(raw string) (code int) {
	for i := range min(len(raw), 3) {
		code = code<<8 | int(raw[i])
	}
	return code
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), r == unicode.ReplacementChar:
			return -1
		}
		return r
	}, text)
}

func (f *font) readWidths(v pdf.Value) {
	widths, first, unit := v.Key("Widths"), int(v.Key("FirstChar").Int64()), 0.001
	if widths.Len() == 0 {
		return
	}
	if own := v.Key("FontMatrix").Index(0).Float64(); own != 0 {
		unit = own
	}
	f.widths = map[int]float64{}
	for i := range widths.Len() {
		f.widths[first+i] = widths.Index(i).Float64() * unit
	}
}

// readWideWidths reads W, which has "first [width…]" and "first last width".
func (f *font) readWideWidths(v pdf.Value) {
	f.widths, f.defaultWidth = map[int]float64{}, 1
	if width := v.Key("DW"); !width.IsNull() {
		f.defaultWidth = width.Float64() / 1000
	}
	list := v.Key("W")
	for i := 0; i+1 < list.Len(); i += 2 {
		first, next := max(0, int(list.Index(i).Int64())), list.Index(i+1)
		for j := range next.Len() {
			f.widths[first+j] = next.Index(j).Float64() / 1000
		}
		if next.Kind() != pdf.Array {
			i++
			for code := first; code <= min(int(next.Int64()), lastCode); code++ {
				f.widths[code] = list.Index(i+1).Float64() / 1000
			}
		}
	}
}

// readMap reads a ToUnicode CMap. The interpreter needs a dictionary to stand
// for the resource that a CMap begins with; any will do, and it gets scratch.
func (f *font) readMap(d *document, cmap, scratch pdf.Value) {
	defer func() { _ = recover() }() // What came before any damage still holds.
	d.interpret(cmap, func(stack *pdf.Stack, operator string) {
		switch operator {
		case "findresource":
			stack.Push(scratch)
		case "endbfchar":
			for stack.Len() >= 2 {
				text := stack.Pop().RawString()
				f.texts[codeOf(stack.Pop().RawString())] = printable(utf16Encoding{}.Decode(text))
			}
		case "endbfrange":
			for stack.Len() >= 3 {
				texts, last := stack.Pop(), codeOf(stack.Pop().RawString())
				f.mapRange(codeOf(stack.Pop().RawString()), min(last, lastCode), texts)
			}
		default:
			for stack.Len() > 0 {
				stack.Pop()
			}
		}
	})
}

func (f *font) mapRange(first, last int, texts pdf.Value) {
	start := []rune(utf16Encoding{}.Decode(texts.RawString()))
	for code := first; code <= last; code++ {
		if len(start) == 0 {
			f.texts[code] = printable(utf16Encoding{}.Decode(texts.Index(code - first).RawString()))
			continue
		}
		f.texts[code] = printable(string(start))
		start[len(start)-1]++
	}
}

type utf16Encoding struct{}

func (utf16Encoding) Decode(raw string) string {
	const longestGlyph = 64
	var units []uint16
	for i := 0; i < min(len(raw), longestGlyph); i += 2 {
		units = append(units, uint16(codeOf(raw[i:min(i+2, len(raw))])))
	}
	return string(utf16.Decode(units))
}
