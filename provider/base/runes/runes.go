// Package runes cuts text between characters. It is no API.
package runes

import "unicode/utf8"

// Start moves at back to the start of the character that it is in. In invalid UTF-8, or past the end, it stays.
func Start(text string, at int) int {
	for start := at; start > at-utf8.UTFMax && start >= 0 && start < len(text); start-- {
		if utf8.RuneStart(text[start]) {
			return start
		}
	}
	return at
}

// Head returns at most limit bytes from the start of text, and no part of a character.
func Head(text string, limit int) string { return text[:Start(text, min(limit, len(text)))] }
