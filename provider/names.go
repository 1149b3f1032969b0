package provider

import (
	"crypto/sha256"
	"strings"

	"github.com/triptych/triptych/provider/schema"
)

// acceptsID reports whether a call's id can go out as it is. If the endpoint has no known rule for ids, every id
// is sent unchanged, since gateways hide signatures in them.
func (p *plan) acceptsID(id string) bool {
	switch {
	case id == "":
		return false
	case p.StrictTurns:
		return len(id) == 9 && isName(id) && !strings.ContainsAny(id, "-_")
	case p.format.anyCallID:
		return p.MaxCallID == 0 || len(id) <= p.MaxCallID
	default:
		return len(id) <= maxNameLength && isName(id)
	}
}

// toolName returns a name that the endpoint accepts, and notes the way back.
func (p *plan) toolName(name string) string {
	startsWell := name != "" && (p.Schemas != schema.Gemini || name[0] > '9')
	if startsWell && len(name) <= maxNameLength && isName(name) {
		return name
	}
	sent := strings.Map(func(r rune) rune {
		if isNameRune(r) {
			return r
		}
		return '_'
	}, name)
	if !startsWell {
		sent = "t" + sent
	}
	sent = sent[:min(len(sent), maxNameLength-7)] + "_" + shortHash(name, 6)
	p.ownNames[sent] = name
	return sent
}

func isName(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !isNameRune(r) })
}

func isNameRune(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_' || r == '-'
}

// shortHash returns n letters and digits that stand for text.
func shortHash(text string, n int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	sum := sha256.Sum256([]byte(text))
	for i := range n {
		sum[i] = alphabet[int(sum[i])%len(alphabet)]
	}
	return string(sum[:n])
}
