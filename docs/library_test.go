// Package docs checks the manual's links, and what library.md promises. It is no API.
package docs

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/triptych/triptych/"

// library returns the packages in the table of library.md.
func library(t *testing.T) (packages []string) {
	t.Helper()
	manual, err := os.ReadFile("library.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `((?:provider|mcpconn|session)[a-z/]*)` \\|").FindAllSubmatch(manual, -1) {
		packages = append(packages, string(row[1]))
	}
	if len(packages) == 0 {
		t.Fatal("library.md lists no package")
	}
	return packages
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	list := exec.Command("go", append([]string{"list"}, args...)...)
	list.Dir, list.Stderr = "..", os.Stderr
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(out))
}

func sources(t *testing.T, pkg string) (files []*ast.File) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("..", pkg, "*.go")) // the pattern is sound
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	return files
}

func TestTheLibraryLinksNoScreenAndNeverPrintsOrExits(t *testing.T) {
	args := []string{"-deps"}
	for _, pkg := range library(t) {
		args = append(args, module+pkg)
	}
	forbidden := regexp.MustCompile(`^(os\.(Exit|Stdout|Stderr|Stdin|Setenv|Chdir)|fmt\.Print.*|log\.(Print|Fatal|Panic).*|slog\.(Default|Debug|Info|Warn|Error).*)$`)
	for _, dependency := range goList(t, args...) {
		pkg, ours := strings.CutPrefix(dependency, module)
		if strings.HasPrefix(dependency, "charm.land/") || strings.Contains(dependency, "/charmbracelet/") ||
			ours && (strings.HasPrefix(pkg, "ui") || pkg == "themes") {
			t.Errorf("the library links %s", dependency)
		}
		if !ours {
			continue
		}
		for _, file := range sources(t, pkg) {
			for node := range ast.Preorder(file) {
				if name, ok := node.(*ast.SelectorExpr); ok && forbidden.MatchString(types.ExprString(name)) {
					t.Errorf("%s uses %s", pkg, types.ExprString(name))
				}
			}
		}
	}
}

func TestEveryOtherPackageSaysThatItIsNoAPI(t *testing.T) {
	promised := library(t)
	for _, path := range goList(t, "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...") {
		pkg := strings.TrimPrefix(path, module)
		if slices.Contains(promised, pkg) || strings.Contains(pkg, "/internal/") {
			continue
		}
		if !slices.ContainsFunc(sources(t, pkg), func(file *ast.File) bool {
			return strings.Contains(strings.Join(strings.Fields(file.Doc.Text()), " "), "no API")
		}) {
			t.Errorf(`%s is not in library.md, so its doc comment must say "It is no API."`, pkg)
		}
	}
}
