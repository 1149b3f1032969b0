// Package skills offers a model Agent Skills, from folders and from MCP servers,
// through one tool. It is no API.
package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/kballard/go-shellquote"
	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/base/syntaxerr"
)

const (
	mainFile       = "SKILL.md"
	maxFileBytes   = 1 << 20
	maxHeaderBytes = 64 << 10
	maxName        = 64
	maxDescription = 1024
)

// A Skill is a set of instructions that is read only when it is wanted.
type Skill struct {
	Name, Description string
	// Usage shows what may follow /NAME, if the skill says.
	Usage string
	// Place is its SKILL.md: a path, or a URI of Server.
	Place, Server string
	// ForModel and ForUser say who may load it.
	ForModel, ForUser bool

	source source
}

// A source has a skill's files, named relative to its folder.
type source interface {
	read(ctx context.Context, name string) (string, error)
	list() []string
}

// split parts a SKILL.md into its YAML and its Markdown. The YAML keeps its line numbers.
func split(text string) (header, body string, err error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	offset, start := 0, -1
	for line := range strings.Lines(text) {
		switch bare := strings.TrimRightFunc(line, unicode.IsSpace); {
		case bare == "---" && start >= 0:
			return strings.Repeat("\n", strings.Count(text[:start], "\n")) + text[start:offset], strings.TrimSpace(text[offset+len(line):]), nil
		case bare == "---":
			start = offset + len(line)
		case bare != "" && start < 0:
			return "", "", errors.New("it must start with a line of ---, then its name and description")
		}
		offset += len(line)
	}
	return "", "", errors.New("it needs its name and description between two lines of ---")
}

var (
	// plainValue is a line whose value is not quoted. People put colons in those, which YAML forbids.
	plainValue = lazyregexp.New(`(?m)^([\w-]+): +([^\s"'|>].*)$`)
	goodName   = lazyregexp.New(`^[a-z0-9]+(-[a-z0-9]+)*$`)
)

func quoteValues(header string) string {
	return plainValue().ReplaceAllStringFunc(header, func(line string) string {
		key, value, _ := strings.Cut(line, ":")
		if value = strings.TrimSpace(value); !strings.Contains(value+" ", ": ") && !strings.ContainsAny(value[:min(1, len(value))], "[{*&!%@`") {
			return line
		}
		return key + ": '" + strings.ReplaceAll(value, "'", "''") + "'"
	})
}

// parse reads a SKILL.md in the named folder. A skill with only a bad name loads, with a warning.
func parse(place, folder, text string) (skill Skill, warning string, err error) {
	header, _, err := split(text)
	if err == nil && len(header) > maxHeaderBytes {
		err = errors.New("its part between the lines of --- is larger than the limit of 64 KiB")
	}
	if err != nil {
		return skill, "", fmt.Errorf("%s:1: %w", place, err)
	}
	header = strings.ReplaceAll(header, "\u00a0", " ") // Text from a web page has no-break spaces.
	var fields map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(header), &fields); err != nil {
		if fields = nil; yaml.Unmarshal([]byte(quoteValues(header)), &fields) != nil {
			line, cause := syntaxerr.YAML(header, err)
			return skill, "", fmt.Errorf("%s:%d: %s", place, max(line, 1), cause)
		}
	}
	value := func(key string) string {
		switch node := fields[key]; {
		case node.Kind == yaml.ScalarNode && node.Tag != "!!null":
			return node.Value
		case node.Kind == yaml.SequenceNode && len(node.Content) == 1: // People write [like this] and mean the brackets.
			return "[" + node.Content[0].Value + "]"
		}
		return ""
	}
	if skill, warning, err = describe(place, folder, value); err != nil {
		return skill, "", fmt.Errorf("%s:%d: %w", place, max(fields["description"].Line, 1), err)
	}
	if warning != "" {
		warning = fmt.Sprintf("%s:%d: %s", place, max(fields["name"].Line, 1), warning)
	}
	return skill, warning, nil
}

// describe makes a skill of its header's values.
func describe(place, folder string, value func(key string) string) (skill Skill, warning string, err error) {
	is := func(key string, words ...string) bool { return slices.Contains(words, strings.ToLower(value(key))) }
	written := strings.TrimSpace(value("name"))
	skill = Skill{
		Name: fitted(cmp.Or(written, folder), "-", maxName), Description: fitted(value("description"), " ", maxDescription), Place: place,
		Usage:    fitted(value("argument-hint"), " ", maxName),
		ForModel: !is("disable-model-invocation", "true", "yes"), ForUser: !is("user-invocable", "false", "no"),
	}
	switch {
	case skill.Description == "" || skill.Name == "":
		err = errors.New("it needs a description, which tells the model when to use it")
	case written != "" && (!goodName().MatchString(written) || written != folder):
		warning = fmt.Sprintf("a name should be its folder's, in lower-case letters, digits and hyphens; this skill loads as %q", skill.Name)
	}
	return skill, warning, err
}

// fitted puts text on one line of at most so many characters.
func fitted(text, space string, most int) string {
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), space))
	return string(runes[:min(len(runes), most)])
}

// load returns the skill's instructions, and what else it has.
func (s Skill) load(ctx context.Context) (string, error) {
	text, err := s.source.read(ctx, mainFile)
	if err != nil {
		return "", err
	}
	_, body, err := split(text)
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.Place, err)
	}
	own, local := s.source.(folder)
	if local {
		body = strings.ReplaceAll(body, "${CLAUDE_SKILL_DIR}", own.dir)
	}
	files := s.source.list()
	if len(files) == 0 {
		return body, nil
	}
	const mostListed = 100
	if len(files) > mostListed {
		files = append(files[:mostListed], "and more")
	}
	body += "\n\n[This skill's other files, which the argument \"file\" reads: " + strings.Join(files, ", ")
	if local {
		body += ". They are in " + own.dir
	}
	return body + "]", nil
}

var placeholder = lazyregexp.New(`\$(ARGUMENTS\[\d+\]|ARGUMENTS\b|\d+([.,]\d+)?)`)

// Fill puts the user's message where the skill's instructions have $ARGUMENTS, and its words where they have $ARGUMENTS[N].
// $N is a word too if the skill has a Usage. In any other it is more likely part of a script, or a price.
func (s Skill) Fill(instructions, message string) string {
	words, err := shellquote.Split(message)
	if err != nil { // An apostrophe is no quote.
		words = strings.Fields(message)
	}
	return placeholder().ReplaceAllStringFunc(instructions, func(found string) string {
		index, named := strings.CutPrefix(found[1:], "ARGUMENTS")
		if index == "" {
			return message
		}
		if n, err := strconv.Atoi(strings.Trim(index, "[]")); err == nil && n < len(words) && (named || s.Usage != "") {
			return words[n]
		}
		return found
	})
}

// isCopyOf reports whether both skills are local and have the same SKILL.md, as installers for several clients leave them.
func (s Skill) isCopyOf(other Skill) bool {
	own, local := s.source.(folder)
	theirs, _ := other.source.(folder)
	return local && own.sum == theirs.sum
}

// IsMain reports whether the tool's argument "file" asks for a skill's own instructions.
func IsMain(file string) bool { return file == "" || strings.EqualFold(path.Base(file), mainFile) }
