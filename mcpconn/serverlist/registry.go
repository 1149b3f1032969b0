package serverlist

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/base/textfile"
)

const maxPublishedBytes = 256 << 10

// Published is a server as a registry describes it in a server.json.
type Published struct {
	// Name is the last part of the registry's name.
	Name string
	// Ways are its packages and then its addresses, as far as they can be used.
	Ways []Way
}

// A Way is one package or address of a published server.
type Way struct {
	Label string
	json  gjson.Result
}

// An Input is a value that a [Way] leaves to the user.
type Input struct {
	Name, Description, Default string
	Choices                    []string
	Required, Secret           bool
}

// Ask returns an input's value, in which a ${VARIABLE} is filled in at each start, or "" to leave it out.
type Ask func(Input) (string, error)

// A launcher runs the packages of one registry type.
type launcher struct {
	commands []string // The first is the usual one, and a file's runtimeHint may name another.
	flags    []string
	pin      string // It stands between a package and its version.
}

var launchers = map[string]launcher{
	"npm":   {[]string{"npx"}, []string{"-y"}, "@"},
	"pypi":  {[]string{"uvx"}, nil, "@"},
	"oci":   {[]string{"docker", "podman"}, []string{"run", "-i", "--rm"}, ":"},
	"nuget": {[]string{"dnx"}, []string{"--yes"}, "@"},
}

var (
	capital     = lazyregexp.New(`[A-Z]`)
	notInName   = lazyregexp.New(`[^A-Za-z0-9_-]+`)
	placeholder = lazyregexp.New(`\$?\{([\w-]+)\}`)
)

// field returns a member by its name, or by the snake_case one of the format's first drafts.
func field(object gjson.Result, name string) gjson.Result {
	_, value := first(object, name, strings.ToLower(capital().ReplaceAllString(name, "_$0")))
	return value
}

// ReadPublished reads a server.json, alone or as a registry's API wraps it. It runs and fetches nothing.
func ReadPublished(file string) (*Published, error) {
	text, err := textfile.Read(file, maxPublishedBytes)
	if err != nil {
		return nil, err
	}
	tree, err := source{file, text}.tree()
	if err != nil {
		return nil, err
	}
	tree.Standardize()
	root := gjson.ParseBytes(tree.Pack())
	if root.Get("server").IsObject() {
		root = root.Get("server")
	}
	p := &Published{Name: cmp.Or(strings.Trim(notInName().ReplaceAllString(path.Base(root.Get("name").Str), "-"), "-"), "server")}
	var unusable []string
	for _, pkg := range root.Get("packages").Array() {
		kind, identifier := field(pkg, "registryType").Str, pkg.Get("identifier").Str
		switch transport := cmp.Or(pkg.Get("transport.type").Str, "stdio"); {
		case launchers[kind].commands == nil:
			unusable = append(unusable, fmt.Sprintf("a package of type %q cannot be run", kind))
		case identifier == "" || identifier[0] == '-':
			unusable = append(unusable, fmt.Sprintf("%q is not a valid package identifier", identifier))
		case transport != "stdio":
			unusable = append(unusable, identifier+" serves HTTP, so start it yourself and add its URL")
		default:
			p.Ways = append(p.Ways, Way{kind + " package " + identifier, pkg})
		}
	}
	for _, remote := range root.Get("remotes").Array() {
		if address := remote.Get("url").Str; address != "" {
			p.Ways = append(p.Ways, Way{address, remote})
		}
	}
	switch {
	case len(p.Ways) > 0:
		return p, nil
	case unusable != nil:
		return nil, fmt.Errorf("%s: %s", file, strings.Join(unusable, "; "))
	}
	return nil, fmt.Errorf("%s has no \"packages\" and no \"remotes\", as a registry's server.json does; for another client's list, use `triptych mcp import`", file)
}

// Entry makes an entry, with the values that ask gives. The file's own text is never taken for a variable.
func (w Way) Entry(name string, ask Ask) (Entry, error) {
	f, e := &filler{ask: ask, answers: map[string]string{}}, Entry{Name: name}
	if address := w.json.Get("url"); address.Exists() {
		e.URL, e.Headers = f.expand(address.Str, w.json, true), f.table(w.json.Get("headers"))
		if e.Type = "http"; cmp.Or(w.json.Get("type").Str, field(w.json, "transportType").Str) == "sse" {
			e.Type = "sse"
		}
		if f.err == nil && !strings.HasPrefix(e.URL, "http://") && !strings.HasPrefix(e.URL, "https://") && !strings.HasPrefix(e.URL, "${") {
			f.err = errors.New("its address must start with http:// or https://")
		}
		return e, f.err
	}

	kind, identifier := field(w.json, "registryType").Str, w.json.Get("identifier").Str
	run := launchers[kind]
	e.Command = run.commands[max(slices.Index(run.commands, field(w.json, "runtimeHint").Str), 0)]
	own := f.arguments(field(w.json, "runtimeArguments"), true)
	e.Args = append(slices.Clone(run.flags), slices.DeleteFunc(own, func(word string) bool { return slices.Contains(run.flags, word) })...)
	given := f.arguments(field(w.json, "packageArguments"), false)
	e.Env = f.table(field(w.json, "environmentVariables"))
	for _, variable := range field(w.json, "environmentVariables").Array() {
		if name := variable.Get("name").Str; kind == "oci" && e.Env[name] != "" { // A container gets only those that are named.
			e.Args = append(e.Args, "-e", literal(name))
		}
	}
	if version := w.json.Get("version").Str; version != "" && !strings.ContainsAny(path.Base(identifier), ":@") {
		identifier += run.pin + version
	}
	if e.Args = append(e.Args, literal(identifier)); kind == "nuget" && len(given) > 0 {
		e.Args = append(e.Args, "--")
	}
	e.Args = append(e.Args, given...)
	if registry := field(w.json, "registryBaseUrl").Str; registry != "" {
		e.Ignored = []string{fmt.Sprintf("the file says that the package is in %s; %s looks in the registry that you have set for it", registry, e.Command)}
	}
	return e, f.err
}

// A filler gets a way's values from the file or the user. It asks for each name once, and keeps the first error.
type filler struct {
	ask     Ask
	answers map[string]string
	err     error
}

func (f *filler) input(name string, spec gjson.Result, required, secret bool) string {
	if answer, asked := f.answers[name]; asked || f.err != nil {
		return answer
	}
	in := Input{Name: name, Description: spec.Get("description").Str, Default: literal(spec.Get("default").String()), Required: required, Secret: secret}
	for _, choice := range spec.Get("choices").Array() {
		in.Choices = append(in.Choices, literal(choice.String()))
	}
	f.answers[name], f.err = f.ask(in)
	return f.answers[name]
}

// value returns a setting's value: the file's, with its placeholders filled in, or else the user's.
func (f *filler) value(name string, spec gjson.Result) string {
	required := field(spec, "isRequired").Bool()
	if fixed := spec.Get("value").String(); fixed != "" {
		return f.expand(fixed, spec, required)
	}
	return f.input(name, spec, required, field(spec, "isSecret").Bool())
}

// expand fills in each {placeholder} of a setting. It returns "" if the user leaves one out.
func (f *filler) expand(text string, setting gjson.Result, required bool) string {
	var filled strings.Builder
	from := 0
	for _, at := range placeholder().FindAllStringSubmatchIndex(text, -1) {
		name := text[at[2]:at[3]]
		spec := setting.Get("variables." + name)
		if !spec.Exists() { // Many files describe a placeholder only on its setting.
			spec = setting
		}
		value := f.input(name, spec, required || field(spec, "isRequired").Bool(), field(spec, "isSecret").Bool() || field(setting, "isSecret").Bool())
		if value == "" {
			return ""
		}
		filled.WriteString(literal(text[from:at[0]]) + value)
		from = at[1]
	}
	return filled.String() + literal(text[from:])
}

func (f *filler) table(settings gjson.Result) (table map[string]string) {
	for _, spec := range settings.Array() {
		if name := spec.Get("name").Str; name != "" {
			if value := f.value(name, spec); value != "" {
				table = with(table, name, value)
			}
		}
	}
	return table
}

func (f *filler) arguments(list gjson.Result, forLauncher bool) (words []string) {
	for i, spec := range list.Array() {
		flag := ""
		if spec.Get("type").Str == "named" {
			flag = spec.Get("name").Str
		}
		takesValue := slices.ContainsFunc([]string{"value", "default", "valueHint", "format", "choices", "isSecret"}, func(key string) bool { return field(spec, key).Exists() })
		if flag != "" && !takesValue && (forLauncher || !spec.Get("description").Exists()) {
			words = append(words, literal(flag))
			continue
		}
		value := f.value(cmp.Or(strings.TrimLeft(flag, "-"), field(spec, "valueHint").Str, spec.Get("name").Str, fmt.Sprint("argument", i+1)), spec)
		switch isSwitch := flag != "" && spec.Get("format").Str == "boolean"; {
		case value == "", isSwitch && value == "false":
		case isSwitch && value == "true":
			words = append(words, literal(flag))
		case flag != "":
			words = append(words, literal(flag), value)
		default:
			words = append(words, value)
		}
	}
	return words
}
