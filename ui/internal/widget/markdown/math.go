package markdown

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// maxFormula is the longest formula, in bytes, that is read as one.
const maxFormula = 1000

// mathParser reads TeX between $, $$, \( and \[. It leaves prices and a shell's variables alone.
type mathParser struct{}

// Trigger implements parser.InlineParser.
func (mathParser) Trigger() []byte { return []byte{'$', '\\'} }

// Parse implements parser.InlineParser. A formula that is not simple stays as it was written.
func (mathParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	_, segment := block.PeekLine()
	source := block.Source()[segment.Start:]
	for _, marks := range [][2]string{{"$$", "$$"}, {"$", "$"}, {`\(`, `\)`}, {`\[`, `\]`}} {
		inside, opened := bytes.CutPrefix(source[:min(len(source), maxFormula)], []byte(marks[0]))
		if !opened {
			continue
		}
		tex, after, closed := bytes.Cut(inside, []byte(marks[1]))
		if !closed || !isFormula(marks[0], string(tex), after) {
			return nil
		}
		size := len(marks[0]) + len(tex) + len(marks[1])
		block.Advance(size)
		reader := texReader{rest: strings.Join(strings.Fields(string(tex)), " ")}
		if plain := reader.group(); !reader.failed && reader.rest == "" {
			return ast.NewString([]byte(strings.TrimSpace(plain)))
		}
		return ast.NewString(source[:size])
	}
	return nil
}

func isFormula(opener, tex string, after []byte) bool {
	trimmed := strings.TrimSpace(tex)
	if trimmed == "" || strings.ContainsAny(tex, "`\"") {
		return false
	}
	switch typeset := strings.ContainsAny(tex, `\^=`); {
	case opener == `\[`: // which is also how a bracket is escaped
		return typeset
	case opener == "$" && (trimmed != tex || strings.Contains(tex, "\n") || tex[0] == '{' || len(after) > 0 && (inName(after[0]) || after[0] == '{' || after[0] == '(')):
		return false
	case typeset:
		return true
	}
	// What is left is a formula if it has no word, and is no price with a word after it.
	for _, word := range strings.FieldsFunc(tex, func(r rune) bool { return r < utf8.RuneSelf && !isLetter(byte(r)) }) {
		if len(word) > 2 && !slices.Contains(strings.Fields(functions), word) || isDigit(tex[0]) && strings.Contains(tex, " "+word+" ") && len(word) > 1 {
			return false
		}
	}
	return true
}

const functions = "sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan log ln lg exp min max lim sup inf det dim gcd deg arg mod Pr"

var symbols = sync.OnceValue(func() map[string]string {
	all := map[string]string{
		",": " ", ";": " ", ":": " ", " ": " ", "!": "", "quad": " ", "qquad": " ", "|": "‖", "bmod": "mod",
		"left": "", "right": "", "big": "", "Big": "", "displaystyle": "", "limits": "",
	}
	for _, same := range strings.Fields(functions + " { } % $ & # _") {
		all[same] = same
	}
	for pair := range slices.Chunk(strings.Fields(`
		alpha α beta β gamma γ delta δ epsilon ε varepsilon ε zeta ζ eta η theta θ iota ι kappa κ lambda λ mu μ nu ν xi ξ
		pi π rho ρ sigma σ tau τ upsilon υ phi φ varphi φ chi χ psi ψ omega ω
		Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Phi Φ Psi Ψ Omega Ω
		times × cdot · div ÷ pm ± mp ∓ ast * circ ∘ le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ lt < gt > ll ≪ gg ≫
		approx ≈ sim ∼ simeq ≃ equiv ≡ propto ∝ infty ∞ partial ∂ nabla ∇ sum ∑ prod ∏ int ∫ prime ′ degree ° hbar ℏ ell ℓ
		to → rightarrow → leftarrow ← leftrightarrow ↔ Rightarrow ⇒ implies ⇒ Leftrightarrow ⇔ iff ⇔ mapsto ↦
		in ∈ notin ∉ subset ⊂ subseteq ⊆ cup ∪ cap ∩ emptyset ∅ forall ∀ exists ∃ neg ¬ land ∧ lor ∨ perp ⊥ angle ∠ mid |
		dots … ldots … cdots ⋯ langle ⟨ rangle ⟩ lfloor ⌊ rfloor ⌋ lceil ⌈ rceil ⌉`), 2) {
		all[pair[0]] = pair[1]
	}
	return all
})

// A texReader turns TeX into a line of text, and fails at a command that it does not know.
type texReader struct {
	rest   string
	failed bool
}

// group reads up to a closing brace or the end.
func (t *texReader) group() string {
	var b strings.Builder
	for t.rest != "" && t.rest[0] != '}' {
		b.WriteString(t.atom())
	}
	return b.String()
}

func (t *texReader) argument() string {
	t.rest = strings.TrimLeft(t.rest, " ")
	return t.atom()
}

func (t *texReader) atom() string {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	switch {
	case size == 0, r == '}':
		t.failed = true
	case r == '{':
		inside := t.group()
		var closed bool
		t.rest, closed = strings.CutPrefix(t.rest, "}")
		t.failed = t.failed || !closed
		return inside
	case r == '^':
		return script("^", t.argument(), "0123456789+-=()nikmxyT∘′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱᵏᵐˣʸᵀ°′")
	case r == '_':
		return script("_", t.argument(), "0123456789+-=()ijkmnt", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ᵢⱼₖₘₙₜ")
	case r == '\\':
		return t.command()
	case r == '~':
		return " "
	}
	return string(r)
}

func (t *texReader) command() string {
	n := 0
	for n < len(t.rest) && isLetter(t.rest[n]) {
		n++
	}
	n = min(max(n, 1), len(t.rest))
	name := t.rest[:n]
	t.rest = t.rest[n:]
	switch name {
	case "frac", "dfrac", "tfrac":
		fraction := operand(t.argument()) + "/" + operand(t.argument())
		if t.rest != "" && !strings.ContainsRune(" })],.=+-", rune(t.rest[0])) {
			return "(" + fraction + ")" // 1/2x would read as 1/(2x).
		}
		return fraction
	case "sqrt":
		t.failed = t.failed || strings.HasPrefix(t.rest, "[")
		return "√" + operand(t.argument())
	case "text", "textbf", "mathrm", "mathbf", "mathit", "mathcal", "mathbb", "operatorname", "boxed":
		return t.argument()
	}
	symbol, known := symbols()[name]
	t.failed = t.failed || !known
	return symbol
}

// script raises or lowers text if each of its characters has such a form, and else keeps the mark.
func script(mark, text, usual, moved string) string {
	var b strings.Builder
	for _, r := range text {
		i := slices.Index([]rune(usual), r)
		if i < 0 {
			return mark + operand(text)
		}
		b.WriteRune([]rune(moved)[i])
	}
	return b.String()
}

// operand puts brackets round text unless it is one number or one character.
func operand(text string) string {
	if utf8.RuneCountInString(text) == 1 || strings.Trim(text, "0123456789.") == "" {
		return text
	}
	return "(" + text + ")"
}
