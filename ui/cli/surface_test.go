package cli

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "add new commands and flags to testdata/surface.txt")

func surface(cmd *cobra.Command) []string {
	lines := []string{cmd.CommandPath()}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		lines = append(lines, fmt.Sprintf("%s --%s %s", cmd.CommandPath(), f.Name, f.Value.Type()))
	})
	for _, child := range cmd.Commands() {
		lines = append(lines, surface(child)...)
	}
	return lines
}

// Scripts depend on every command and flag, so -update only ever adds to the listing.
func TestCommandsAndFlagsMatchTheirListing(t *testing.T) {
	const path = "testdata/surface.txt"
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	listed := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	current := surface(rootCommand(newApp()))
	for _, line := range listed {
		if !slices.Contains(current, line) {
			t.Fatalf("%q is promised, and gone", line)
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(strings.Join(slices.Sorted(slices.Values(current)), "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range current {
		if !slices.Contains(listed, line) {
			t.Errorf("%q is new; run go test ./ui/cli -update", line)
		}
	}
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Short == "" || examplesOf(cmd) == "" {
			t.Errorf("%s lacks a summary or an example", cmd.CommandPath())
		}
		for _, child := range cmd.Commands() {
			check(child)
		}
	}
	check(rootCommand(newApp()))
}
