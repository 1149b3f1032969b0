package textfile

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode turns bytes into text, without any byte order mark. See [NewDecoder].
func Decode(data []byte) (string, error) { return DecodeAs(data, "") }

// DecodeAs is Decode for bytes that came with a Content-Type.
func DecodeAs(data []byte, contentType string) (string, error) {
	text, _, err := transform.Bytes(NewDecoder(data, contentType), data)
	return string(text), err
}

// A Decoder turns a stream of bytes into UTF-8. Every format's text goes through one.
type Decoder struct {
	transform.Transformer
	// Refusal, if set, is the error for undeclared text that is neither UTF-8 nor Western.
	Refusal error
	// Guessed is set once a byte has been read as Windows-1252 for lack of a declaration.
	Guessed bool
}

// NewDecoder returns the decoder for a stream that starts with head. A byte order
// mark decides, then the charset in contentType, then a <meta> tag if the text is
// not UTF-8. With none of those, each byte that is not UTF-8 is read as Windows-1252.
func NewDecoder(head []byte, contentType string) *Decoder {
	declared, name, certain := charset.DetermineEncoding(head, contentType)
	wide := len(head) >= 2 && min(head[0], head[1]) == 0 && max(head[0], head[1]) >= '\t' && bytes.Count(head, []byte{0})*20 > len(head)
	legacy := mostlyLegacy(head)
	switch {
	case certain && name == "utf-8":
		return &Decoder{Transformer: unicode.UTF8BOM.NewDecoder()}
	case certain:
	case wide: // UTF-16 with no mark has a zero beside each ASCII character.
		declared = unicode.UTF16(unicode.Endianness(head[1] == 0), unicode.IgnoreBOM)
	case !legacy || name == "utf-8" || name == "windows-1252":
		d := new(Decoder)
		d.Transformer = &lenientUTF8{decoder: d, legacy: legacy}
		return d
	}
	return &Decoder{Transformer: unicode.BOMOverride(declared.NewDecoder())}
}

// mostlyLegacy reports whether more of the characters beyond ASCII are invalid in UTF-8 than valid.
func mostlyLegacy(data []byte) bool {
	if utf8.Valid(data) {
		return false
	}
	balance := 0
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if size > 1 {
			balance--
		} else if r == utf8.RuneError {
			balance++
		}
		data = data[size:]
	}
	return balance > 0
}

// lenientUTF8 decides character by character, so that one invalid byte does not garble the rest of the text.
type lenientUTF8 struct {
	transform.NopResetter
	decoder *Decoder
	legacy  bool // The text is mostly Windows-1252, where a pair such as ß“ is valid UTF-8 by chance.
	run     int  // It counts the guessed bytes since the last ASCII one.
}

// Western words have few accents in a row; Cyrillic or Chinese in a legacy encoding is nothing else.
const maxAccentRun = 3

func (l *lenientUTF8) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for nSrc < len(src) {
		if len(dst)-nDst < utf8.UTFMax {
			return nDst, nSrc, transform.ErrShortDst
		}
		if c := src[nSrc]; c < utf8.RuneSelf {
			dst[nDst] = c
			nDst, nSrc, l.run = nDst+1, nSrc+1, 0
			continue
		}
		if !atEOF && !utf8.FullRune(src[nSrc:]) {
			return nDst, nSrc, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(src[nSrc:])
		if size == 1 || l.legacy && !isWestern(r) {
			r, size, l.decoder.Guessed = charmap.Windows1252.DecodeByte(src[nSrc]), 1, true
			if l.run++; l.run > maxAccentRun && l.decoder.Refusal != nil {
				return nDst, nSrc, l.decoder.Refusal
			}
		}
		nDst += utf8.EncodeRune(dst[nDst:], r)
		nSrc += size
	}
	return nDst, nSrc, nil
}

func isWestern(r rune) bool {
	_, ok := charmap.Windows1252.EncodeRune(r)
	return ok
}
