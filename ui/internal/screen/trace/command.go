package trace

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/triptych/triptych/session"
)

const (
	// redacted is what stands for a secret in a recorded request.
	redacted = "[redacted]"
	// longestArgument stays under Linux's limit for one argument of a command.
	longestArgument = 100_000
)

func cannotCopyCommand(e session.Entry) string {
	switch {
	case isModel(e) && e.Model.Wire == nil && e.WholeSize == nil:
		return "No request is recorded for this model call."
	case e.Kind == session.KindHook:
		return "The hook's command is in your hooks file. Its input is in this row's Story tab."
	case e.Kind == session.KindRemote:
		return "A remote agent made this call, so no command here can repeat it."
	case !isModel(e) && !isCall(e):
		return "Select a tool call or a model call to copy it as a command."
	}
	return ""
}

func (p *Pane) copyCommand(e session.Entry) {
	secrets := p.options.Secrets
	if isCall(e) {
		p.s.Copy(callCommand(e.Tool, p.serverFlags(e.Tool.Server), secrets.String))
		return
	}
	conversation, variable := p.conversation(), ""
	if p.options.KeyVariable != nil {
		variable = p.options.KeyVariable(e.Model.Wire.URL)
	}
	p.s.Go(func(context.Context) func() {
		exchange, err := conversation.Exchange(e.ID)
		if err != nil {
			return func() { p.s.Warn(err) }
		}
		command := secrets.String(curlCommand(exchange, cmp.Or(variable, "API_KEY")))
		return func() { p.s.Copy(command) }
	})
}

func (p *Pane) serverFlags(server string) []string {
	if p.options.CallCommand == nil {
		return nil
	}
	return p.options.CallCommand(server)
}

// callCommand spells a tool call for a POSIX shell. Secrets are hidden before
// quoting, which could otherwise split one.
func callCommand(call *session.ToolCall, flags []string, hide func(string) string) string {
	tool := strings.TrimPrefix(call.Server+"/"+call.Name, "/")
	words := append([]string{"triptych", "mcp", "call"}, flags...)
	if strings.HasPrefix(tool, "-") {
		words = append(words, "--")
	}
	words = append(words, tool, compacted(call.Arguments))
	for i, word := range words {
		words[i] = hide(word)
	}
	return commandLine(words)
}

// curlCommand spells a model call for a POSIX shell, with a variable in place of the key.
func curlCommand(x session.Exchange, keyVariable string) string {
	withKey := func(text string) string {
		parts := strings.Split(text, redacted)
		for i, part := range parts {
			if part != "" {
				parts[i] = quote(part)
			}
		}
		return strings.Join(parts, `"$`+keyVariable+`"`)
	}
	lines := []string{"curl -sSN --globoff -X " + quote(cmp.Or(x.Method, "POST")) + " " + withKey(x.URL)}
	for _, field := range slices.Sorted(maps.Keys(x.Header)) {
		if curlSets(field) {
			continue
		}
		for _, value := range x.Header[field] {
			if strings.Contains(value, redacted) && !carriesKey(field) {
				// Another secret than the key, so it gets a variable of its own.
				prefix, _, _ := strings.Cut(value, redacted)
				lines = append(lines, "-H "+quote(field+": "+prefix)+`"$`+variableFor(field)+`"`)
			} else {
				lines = append(lines, "-H "+withKey(field+": "+value))
			}
		}
	}
	body := string(x.Request)
	if len(body) <= longestArgument {
		return strings.Join(append(lines, "--data-raw "+quote(body)), " \\\n  ")
	}
	// printf is built into the shell, so the limit does not apply to it.
	return "printf %s " + quote(body) + " |\n  " + strings.Join(append(lines, "--data-binary @-"), " \\\n  ")
}

func curlSets(field string) bool {
	field = strings.ToLower(field)
	return strings.HasPrefix(field, "x-stainless-") || slices.Contains([]string{"content-length", "accept-encoding", "user-agent", "host"}, field)
}

func carriesKey(field string) bool {
	return slices.Contains([]string{"authorization", "api-key", "x-api-key", "x-goog-api-key"}, strings.ToLower(field))
}

func variableFor(field string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, strings.ToUpper(field))
}

func commandLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// quote prefers single quotes, within which JSON stays readable.
func quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=@,+"
	if word != "" && word[0] != '=' && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// compacted returns JSON on one line, and anything else as it is.
func compacted(text string) string {
	var out bytes.Buffer
	if json.Compact(&out, []byte(text)) != nil {
		return text
	}
	return out.String()
}
