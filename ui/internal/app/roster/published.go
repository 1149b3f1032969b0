package roster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/triptych/triptych/mcpconn/serverlist"
	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/ui/internal/app/termtext"
)

// A Prompt shows a question and returns the line that the user typed.
type Prompt func(question string) (string, error)

// IsPublished reports whether the arguments of `mcp add` are "[NAME] FILE.json".
func IsPublished(args []string, dashAt int) bool {
	last := args[len(args)-1]
	isCommand := strings.Contains(last, " ") && !userpath.Exists(last)
	return dashAt < 0 && len(args) <= 2 && strings.HasSuffix(strings.ToLower(last), ".json") && !strings.Contains(last, "://") && !isCommand
}

// PublishedEntry makes an entry of "[NAME] server.json". What the flags leave open is
// asked for, or with a nil prompt takes its default.
func (r *Roster) PublishedEntry(args []string, f AddFlags, prompt Prompt) (entry serverlist.Entry, err error) {
	name, file, named := strings.Cut(args[0], "=")
	if len(args) > 1 {
		name, file = args[0], args[1]
	} else if !named || userpath.Exists(args[0]) {
		name, file = "", args[0]
	}
	published, err := serverlist.ReadPublished(file)
	if err != nil {
		return entry, err
	}
	given, err := pairs("--input", f.Inputs, "=")
	if err = cmp.Or(err, checkName(cmp.Or(name, published.Name))); err != nil {
		return entry, err
	}
	way, err := chooseWay(published.Ways, f.Pick, prompt)
	if err != nil {
		return entry, err
	}
	env, _ := pairs("--env", f.Env, "=") // Their faults are reported when they are applied.
	headers, _ := pairs("--header", f.Headers, ":=")
	var known []string
	entry, err = way.Entry(cmp.Or(name, published.Name), func(in serverlist.Input) (string, error) {
		known = append(known, in.Name)
		value, err := answer(in, cmp.Or(given[in.Name], env[in.Name], headers[in.Name]), prompt)
		if in.Secret && !strings.Contains(value, "${") && value != in.Default {
			r.secrets.Add(value)
		}
		return value, err
	})
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err == nil && !slices.Contains(known, name) {
			err = fmt.Errorf("--input: %s has no input called %q; it has %s", way.Label, name, cmp.Or(strings.Join(known, ", "), "none"))
		}
	}
	if err != nil {
		return entry, err
	}
	if len(published.Ways) > 1 && f.Pick == 0 && prompt == nil {
		entry.Ignored = append(entry.Ignored, "--pick chooses another: "+strings.Join(numberWays(published.Ways)[1:], "; "))
	}
	return f.apply(entry)
}

func numberWays(ways []serverlist.Way) (lines []string) {
	for i, way := range ways {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, termtext.Printable(way.Label)))
	}
	return lines
}

func chooseWay(ways []serverlist.Way, pick int, prompt Prompt) (serverlist.Way, error) {
	list := strings.Join(numberWays(ways), "\n")
	for pick == 0 && len(ways) > 1 && prompt != nil {
		line, err := prompt(list + "\nWhich one? [1] ")
		if err != nil {
			return serverlist.Way{}, err
		}
		if n, _ := strconv.Atoi(cmp.Or(line, "1")); n >= 1 && n <= len(ways) {
			pick = n
		}
	}
	if pick < 0 || pick > len(ways) {
		return serverlist.Way{}, fmt.Errorf("--pick %d is none of these:\n%s", pick, list)
	}
	return ways[max(pick, 1)-1], nil
}

// answer settles one input. A required secret defaults to a variable, so that no key need be stored.
func answer(in serverlist.Input, given string, prompt Prompt) (string, error) {
	if in.Secret && in.Required && in.Default == "" {
		in.Default = "${" + serverlist.VariableFor(in.Name) + "}"
	}
	for asking := given == "" && prompt != nil; ; {
		if asking {
			var err error
			if given, err = prompt(question(in)); err != nil {
				return "", err
			}
		}
		var fault error
		value := cmp.Or(given, in.Default)
		if value == "" && in.Required {
			fault = fmt.Errorf("the input %s needs a value, and there is nobody to ask; pass --input %[1]s=VALUE", in.Name)
		} else if given != "" && in.Choices != nil && !slices.Contains(in.Choices, given) && !strings.Contains(given, "${") {
			fault = fmt.Errorf("the input %s must be one of %s", in.Name, strings.Join(in.Choices, ", "))
		}
		if fault == nil || !asking {
			return value, fault
		}
	}
}

func question(in serverlist.Input) string {
	hints := []string{in.Description, strings.Join(in.Choices, " | ")}
	if in.Secret {
		hints = append(hints, "a secret, best given as ${VARIABLE}")
	}
	switch {
	case in.Default != "":
		hints = append(hints, "default "+in.Default)
	case in.Required:
		hints = append(hints, "required")
	default:
		hints = append(hints, "optional")
	}
	return termtext.Printable(fmt.Sprintf("%s (%s): ", in.Name, strings.Join(slices.DeleteFunc(hints, func(hint string) bool { return hint == "" }), "; ")))
}
