package proc

import (
	"runtime"
	"strings"

	"github.com/kballard/go-shellquote"
)

// Split parts a command line into words, as a shell would. On Windows a backslash escapes nothing.
func Split(line string) ([]string, error) { return split(line, runtime.GOOS == "windows") }

// Join writes a command line that [Split] parts into these words.
func Join(words ...string) string { return join(words, runtime.GOOS == "windows") }

func split(line string, windows bool) ([]string, error) {
	if !windows {
		return shellquote.Split(line)
	}
	// No command line holds a NUL, so one can stand in while the library reads the quotes.
	words, err := shellquote.Split(strings.ReplaceAll(line, `\`, "\x00"))
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "\x00", `\`)
	}
	return words, err
}

func join(words []string, windows bool) string {
	if !windows {
		return shellquote.Join(words...)
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || strings.ContainsAny(word, " \t\n\"'") {
			quoted[i] = `"` + strings.ReplaceAll(word, `"`, `"'"'"`) + `"`
		}
	}
	return strings.Join(quoted, " ")
}
