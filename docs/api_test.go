package docs

import (
	"flag"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite api.txt")

func TestTheExportedAPIIsTheKeptOne(t *testing.T) {
	var now []string
	for _, pkg := range library(t) {
		for _, file := range sources(t, pkg) {
			for _, feature := range exported(file) {
				now = append(now, pkg+": "+feature)
			}
		}
	}
	slices.Sort(now)
	now = slices.Compact(now)
	if *update {
		if err := os.WriteFile("api.txt", []byte(strings.Join(now, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	listing, err := os.ReadFile("api.txt")
	if err != nil {
		t.Fatal(err)
	}
	kept := strings.FieldsFunc(string(listing), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, feature := range kept {
		if !slices.Contains(now, feature) {
			t.Errorf("promised, but gone or changed: %s", feature)
		}
	}
	for _, feature := range now {
		if !slices.Contains(kept, feature) {
			t.Errorf("new; unexport it, or promise it with `go test ./docs -update`: %s", feature)
		}
	}
}

// exported returns a line for each name that a file exports.
func exported(file *ast.File) (features []string) {
	ast.FileExports(file)
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			if d.Recv == nil {
				features = append(features, "func "+d.Name.Name+signature(d.Type))
			} else if receiver := types.ExprString(d.Recv.List[0].Type); ast.IsExported(strings.TrimPrefix(receiver, "*")) {
				features = append(features, fmt.Sprintf("method (%s) %s%s", receiver, d.Name, signature(d.Type)))
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				switch s := spec.(type) {
				case *ast.ValueSpec:
					features = append(features, values(d.Tok, s)...)
				case *ast.TypeSpec:
					features = append(features, members(s)...)
				}
			}
		}
	}
	return features
}

func values(kind token.Token, spec *ast.ValueSpec) (features []string) {
	for i, name := range spec.Names {
		feature := kind.String() + " " + name.Name
		if spec.Type != nil {
			feature += " " + types.ExprString(spec.Type)
		}
		if kind == token.CONST && i < len(spec.Values) && !strings.HasPrefix(name.Name, "Err") { // an error's wording may change
			feature += " = " + types.ExprString(spec.Values[i])
		}
		features = append(features, feature)
	}
	return features
}

func members(spec *ast.TypeSpec) []string {
	var fields *ast.FieldList
	head := "type " + spec.Name.Name + " "
	switch t := spec.Type.(type) {
	case *ast.StructType:
		head, fields = head+"struct", t.Fields
	case *ast.InterfaceType:
		head, fields = head+"interface", t.Methods
	default:
		return []string{head + typeText(t)}
	}
	features := []string{head}
	for _, field := range fields.List {
		text := typeText(field.Type)
		if field.Tag != nil {
			text += " " + field.Tag.Value
		}
		if len(field.Names) == 0 {
			features = append(features, head+", embedded "+text)
		}
		for _, name := range field.Names {
			features = append(features, head+", "+name.Name+" "+text)
		}
	}
	return features
}

func typeText(expr ast.Expr) string {
	if function, ok := expr.(*ast.FuncType); ok {
		return "func" + signature(function)
	}
	return types.ExprString(expr)
}

// signature leaves out the parameters' names, which are no promise.
func signature(function *ast.FuncType) string {
	list := func(fields *ast.FieldList, brackets string) string {
		if fields == nil {
			return ""
		}
		var texts []string
		for _, field := range fields.List {
			texts = append(texts, slices.Repeat([]string{typeText(field.Type)}, max(len(field.Names), 1))...)
		}
		return fmt.Sprintf(brackets, strings.Join(texts, ", "))
	}
	return list(function.TypeParams, "[%s]") + list(function.Params, "(%s)") + list(function.Results, " (%s)")
}
