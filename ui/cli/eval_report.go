package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/app/junit"
	"github.com/triptych/triptych/ui/internal/widget/evalview"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// evalRow is one item of `eval --json`.
type evalRow struct {
	Case    string  `json:"case"`
	Model   string  `json:"model"`
	Variant string  `json:"variant"`
	Runs    int     `json:"runs"`
	Passed  int     `json:"passed"`
	Errors  int     `json:"errors"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	Pass    float64 `json:"pass"`
	// Chance is of the difference from the base variant.
	Chance      *float64       `json:"p_value,omitempty"`
	MeanTokens  int            `json:"mean_tokens"`
	MeanSeconds float64        `json:"mean_seconds"`
	Usage       provider.Usage `json:"usage"`
	Failure     *evalFailure   `json:"failure,omitempty"`
	Error       string         `json:"error,omitempty"`
}

type evalFailure struct {
	eval.Failure
	Runs []int `json:"runs"`
}

func (a *app) reportEval(path string, cells []*eval.Cell, f evalFlags) (err error) {
	for _, cell := range cells {
		cell.Redact(a.secrets) // Later, a key may have been wrapped or cut short.
	}
	if *f.asJSON {
		err = printJSON(a, evalRows(cells))
	} else {
		err = a.printEvalTable(cells)
	}
	if *f.junit != "" {
		err = errors.Join(err, junit.Write(*f.junit, path, evalTests(cells)))
	}
	return err
}

func evalRows(cells []*eval.Cell) []evalRow {
	rows := make([]evalRow, len(cells))
	var base *eval.Cell
	for i, c := range cells {
		row := evalRow{
			Case: c.Case.Name, Model: c.Model.Name, Variant: c.Variant.Name, Runs: c.Runs, Passed: c.Passed, Errors: c.Errors, Pass: c.Case.Pass,
			MeanTokens: c.Tokens(), MeanSeconds: c.Time().Seconds(), Usage: c.Usage, Error: c.FirstError,
		}
		row.Low, row.High = c.Interval()
		if failure, runs := c.Commonest(); runs != nil {
			row.Failure = &evalFailure{failure, runs}
		}
		if c.Variant.Name == eval.Base {
			base = c
		} else {
			row.Chance = new(eval.Chance(base.Share, c.Share))
		}
		rows[i] = row
	}
	return rows
}

func (a *app) printEvalTable(cells []*eval.Cell) error {
	const pipedWidth = 160
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width < 1 {
		width = pipedWidth
	}
	var out strings.Builder
	for _, line := range evalview.Table(look.New(themes.Default(true), look.Options{ASCII: a.cfg.ASCII, NoColor: true}), cells, width) {
		out.WriteString(strings.TrimRight(look.Strip(line), " ") + "\n")
	}
	_, err = fmt.Fprint(a.stdout, out.String())
	return err
}

func evalTests(cells []*eval.Cell) []junit.Test {
	tests := make([]junit.Test, len(cells))
	for i, c := range cells {
		test := junit.Test{
			Class: c.Model.Name + "." + c.Variant.Name, Name: c.Case.Name, Took: c.Took, Error: evalview.Errors(c),
			Output: fmt.Sprintf("%s passed (%s)", evalview.Fraction(c.Share), evalview.Interval(c.Share)),
		}
		if c.Short() {
			test.Failure = fmt.Sprintf("%s, and %.4g%% must\n%s", test.Output, 100*c.Case.Pass, evalview.Failure(c))
		} else if c.Runs < c.Wanted && c.Errors == 0 {
			test.Skipped = fmt.Sprintf("stopped after %d of %d runs", c.Runs, c.Wanted)
		}
		tests[i] = test
	}
	return tests
}
