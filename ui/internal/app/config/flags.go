package config

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/pflag"
)

// A field is one row of Settings, read from its tags.
type field struct {
	index                            int
	key, flag, env, group, arg, help string
	inFile, adds, whole              bool
	oneOf                            []string
}

var fields = sync.OnceValue(func() []field {
	var all []field
	for f := range reflect.TypeFor[Settings]().Fields() {
		key := cmp.Or(f.Tag.Get("flag"), f.Tag.Get("toml"))
		list := strings.Fields(f.Tag.Get("list"))
		all = append(all, field{
			index: f.Index[0], key: key, flag: strings.ReplaceAll(key, "_", "-"),
			env: f.Tag.Get("env"), group: f.Tag.Get("group"), arg: f.Tag.Get("arg"), help: f.Tag.Get("help"),
			inFile: f.Tag.Get("toml") != "-", adds: slices.Contains(list, "adds"), whole: slices.Contains(list, "whole"),
			oneOf: strings.Fields(f.Tag.Get("oneof")),
		})
	}
	return all
})

func (f field) in(s *Settings) reflect.Value { return reflect.ValueOf(s).Elem().Field(f.index) }

// overlay lays this field of one layer over the settings so far.
func (f field) overlay(onto, from *Settings) {
	value := f.in(from)
	if f.adds {
		value = reflect.AppendSlice(f.in(onto), value)
	}
	f.in(onto).Set(value)
}

// Annotations on each flag, for help and completion.
const (
	AnnotationGroup  = "group"
	AnnotationArg    = "arg"
	AnnotationValues = "values"
)

// Flags is the command line's layer of settings.
type Flags struct {
	set    *pflag.FlagSet
	values Settings
}

// NewFlags adds a flag for each setting to set.
func NewFlags(set *pflag.FlagSet) *Flags {
	flags := &Flags{set: set, values: defaults()}
	flags.values.SystemPrompt = "" // too long to show as a default
	for _, f := range fields() {
		if f.help == "" {
			continue
		}
		switch target := f.in(&flags.values).Addr().Interface().(type) {
		case *string:
			set.StringVar(target, f.flag, *target, f.help)
		case *bool:
			set.BoolVar(target, f.flag, false, f.help)
		case *int:
			set.IntVar(target, f.flag, *target, f.help)
		case *float64:
			set.Float64Var(target, f.flag, *target, f.help)
		case **float64:
			set.Func(f.flag, f.help, func(text string) error {
				number, err := strconv.ParseFloat(text, 64)
				*target = &number
				return errors.Unwrap(err)
			})
		case *[]string:
			set.Func(f.flag, f.help, func(text string) error {
				*target = appendItems(*target, text, f.whole)
				return nil
			})
		}
		set.Lookup(f.flag).Annotations = map[string][]string{
			AnnotationGroup: {f.group}, AnnotationArg: {f.arg}, AnnotationValues: f.oneOf,
		}
	}
	return flags
}

func appendItems(list []string, text string, whole bool) []string {
	if whole {
		return append(list, text)
	}
	if list == nil {
		return SplitList(text) // an empty list differs from none given
	}
	return append(list, SplitList(text)...)
}

// SplitList splits at commas and trims each item. The result is never nil.
func SplitList(text string) []string {
	items := []string{}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (f *Flags) given(row field) bool { return f != nil && row.help != "" && f.set.Changed(row.flag) }
