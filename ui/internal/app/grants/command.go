package grants

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/triptych/triptych/session"
)

// commandOf returns the words of a call that is one plain shell command, and else nil.
// Whatever chains, pipes, redirects, substitutes or expands could run something else.
func commandOf(call session.Approval) []string {
	tool := declared(call.Tool)
	// A map reads the arguments as the tool will; a struct would match any case.
	var arguments map[string]json.RawMessage
	var command string
	if !tool.Shell || json.Unmarshal(call.Arguments, &arguments) != nil || json.Unmarshal(arguments[tool.Subject], &command) != nil {
		return nil
	}
	var quote rune
	for _, r := range command {
		special := ";&|<>`$(){}\\"
		switch quote {
		case '\'':
			special = ""
		case '"':
			special = "`$\\"
		}
		switch {
		case strings.ContainsRune(special, r) || r != '\t' && !unicode.IsPrint(r):
			return nil
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		}
	}
	return strings.Fields(command)
}

// launchers run whatever their arguments say, so their own name says nothing of a command.
var launchers = strings.Fields("sh bash zsh dash fish env sudo doas xargs eval exec command builtin source time timeout nice nohup watch " +
	"find awk sed ssh python node perl ruby php deno npx uvx rm")

// isLauncher also knows a program by its path or with its version, as in /usr/bin/python3.12.
func isLauncher(program string) bool {
	return program == "." || slices.Contains(launchers, strings.TrimRight(path.Base(program), "0123456789."))
}

// prefixOf is the program and its subcommand, such as "go test", or all of a command that has no safe start.
func prefixOf(words []string) string {
	if isLauncher(words[0]) || strings.ContainsAny(words[0], `="'`) {
		return strings.Join(words, " ")
	}
	isSubcommand := func(at int) bool {
		return at < len(words) && words[at][0] != '-' && strings.Trim(words[at], "abcdefghijklmnopqrstuvwxyz-:") == ""
	}
	length := 1
	if isSubcommand(1) {
		length = 2
		if words[1] == "run" || words[1] == "exec" { // What is run comes next, so a prefix must not end here.
			length = len(words)
			if isSubcommand(2) && !isLauncher(words[2]) {
				length = 3
			}
		}
	}
	for at := 2; length == 1 && at < len(words); at++ {
		if isSubcommand(at) { // Options before a subcommand, as in "git -C x status", must not open all of the program.
			length = len(words)
		}
	}
	return strings.Join(words[:length], " ")
}

func begins(words []string, prefix string) bool {
	start := strings.Fields(prefix)
	return len(start) > 0 && len(words) >= len(start) && slices.Equal(words[:len(start)], start)
}
