package store

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/triptych/triptych/session"
)

// The files testdata/fields*.json are exports whose entries set the fields that no scripted chat gave the other fixtures.
func TestRareFieldsSurviveAnImportAndTheStore(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/fields*.json")) {
		export, s := must(os.ReadFile(path)), newStore(t)
		chat := must(Parse(export))
		info := must(s.Add(t.Context(), chat))
		var then, now struct{ Entries []any }
		check(t, json.Unmarshal(export, &then))
		check(t, json.Unmarshal(asJSON(t, must(s.Load(t.Context(), chat.User, info.ID))), &now))
		if diff := cmp.Diff(then, now); diff != "" {
			t.Errorf("the entries of %s have changed:\n%s", path, diff)
		}
	}
}

func TestEveryStoredFieldIsInAFixture(t *testing.T) {
	var fixtures strings.Builder
	for _, path := range must(filepath.Glob("testdata/*.json")) {
		fixtures.Write(must(os.ReadFile(path)))
	}
	var visit func(reflect.Type)
	visit = func(kind reflect.Type) {
		switch kind.Kind() {
		case reflect.Pointer, reflect.Slice:
			visit(kind.Elem())
		case reflect.Struct:
			for field := range kind.Fields() {
				key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if key == "" || key == "-" || key == "whole_size" { // Only a light entry has that, and no export does.
					continue
				}
				if !strings.Contains(fixtures.String(), `"`+key+`":`) {
					t.Errorf("no fixture has %s.%s (%q); add an export that sets it, as testdata/fieldsN.json", kind, field.Name, key)
				}
				visit(field.Type)
			}
		}
	}
	visit(reflect.TypeFor[session.Entry]())
}
