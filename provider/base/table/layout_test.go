package table

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTitlesAndFootnotesLeaveTheTableAsItIs(t *testing.T) {
	tables := [][2]string{
		{"region,2023,2024\n", "A,1,2\nB,3,4\n"},
		{"region,2024\n", "A,1\nB,3\n"},
		{"region,2024-01-31,2024-02-29\n", "A,1,2\nB,3,4\n"},
		{"site,flow\n", "Malmö,1.5\nOslo,2\n"},
		{"id,flow,day\n", "1,1.5,2024-03-15\n2,2,2024-03-16\n"},
		{"name,city\n", "Ada,London\nBo,Oslo\n"},
	}
	// A ~ is the separator, and a comma is a comma in any file.
	titles := []string{
		"", "Sales\n", "Sales\n\n", "Sales~\n~\n", "Sales\nBy region\nDraft\n\n", "Sales, 2024\n\n",
		"Flow report\nExported 3 March, 2024\n\n", "Flow report\nExported 3 March, 2024\n",
		"Report\nExported:~2024-01-01\n\n", "Report\nExported:~2024-01-01\n",
		"Report\nFrom:~Ada\nTo:~Bo\nUnit:~kg\nExported:~2024-01-01\n\n", "Report\nExported~2024-01-01\nAuthor~Ada\n\n",
	}
	footnotes := []string{
		"", "\nSource: plant, 2024\n", "Source: plant, 2024\n", "Source: plant\n", "~\nSource: plant~\n", "\nSource:~plant\n",
		"\nSource: plant, lab, office, yard, 2024\n", "\n* estimated, 2024\n", "\nMeasured at the plant, 2024\n",
		"Plant data, 2024\n", "\nPlant data, 2024\n", "Page 1 of 1~\n", "(2 rows)\n", "Plant data, 2024\nSource: plant\n",
		"\nNotes\n1) rounded, 2\n\nExported 3 March, 2024\n",
	}
	for _, table := range tables {
		for separator, repeats := range map[string]int{",": 1, ";": 1, "\t": 15} {
			plain := table[0] + strings.Repeat(table[1], repeats)
			want, _, err := read(t, "t", plain, Options{})
			if err != nil {
				t.Fatal(err)
			}
			for i, title := range titles {
				for j, footnote := range footnotes {
					if j > 0 && (repeats > 1 || i > 0 && i != j) {
						continue // Every pairing would take too long.
					}
					content := strings.ReplaceAll(title+strings.ReplaceAll(plain, ",", "~")+footnote, "~", separator)
					for _, opts := range []Options{{}, {HeaderRow: strings.Count(title, "\n") + 1}} {
						got, notes, err := read(t, "t", content, opts)
						if noted := strings.Contains(strings.Join(notes, ""), "note under the table"); got != want || noted != (footnote != "") {
							t.Errorf("%.130q, header row %d: got %.70s, %.50q, %v", content, opts.HeaderRow, got, notes, err)
						}
					}
				}
			}
		}
	}
}

func TestALastRowUnlikeTheOthersIsKeptUnlessItIsACaption(t *testing.T) {
	const table = "pump,flow,site\nP1,50,a\nP2,14,b\n"
	for last, wantNote := range map[string]string{
		"P3,1":                       "line 4, the last row, has fewer cells",
		"P3":                         "line 4, the last row, has fewer cells",
		"P3,,":                       "",
		"P3, 12, c":                  "",
		"New pump,12,c":              "",
		"Plant data, 2024\nP3,1,c":   "",
		"P3\nP4,1,c\nP5,2,d\nP6":     "",
		"Old pump,1,c\nNew pump,,\n": "",
	} {
		got, notes, err := read(t, "t", table+last, Options{})
		want, _, _ := read(t, "t", table+last, Options{KeepAllRows: true})
		if note := strings.Join(notes, ""); err != nil || got != want || !strings.Contains(note, wantNote) || wantNote == "" && note != "" {
			t.Errorf("%q: got %s, %q, %v", last, got, notes, err)
		}
	}
}

func TestDashesUnderTheHeaderAreNoRow(t *testing.T) {
	want, _, _ := read(t, "t", "name,city\nAda,London\nBo,Oslo\n", Options{})
	for _, content := range []string{"|name|city|\n|---|:-:|\n|Ada|London|\n|Bo|Oslo|\n", "name,city\n----,----\nAda,London\nBo,Oslo\n\n(2 rows affected)\n"} {
		if got, notes, err := read(t, "t", content, Options{}); got != want {
			t.Errorf("%q: got %s, %q, %v", content, got, notes, err)
		}
	}
}

func TestListsWithCommasAreOneColumn(t *testing.T) {
	for _, content := range []string{
		"prompt\nHello, world\nWhy, though?\nWell, no\n",
		"prompt\n\nHello, world\n\nWhy, though?\n\nWell, no\n",
		"prompt\nHello, world\n\nWhy, though?\nWell, no\n",
		"prompt\nWhat is 1,000 plus 2?\nHalve 2,500\nDouble 3,100\n",
		"prompt\nHello, world\nSort b,a\nWell, no\nYes, please\n",
		"prompt\nName a pump\nHello, world\n\nNote: be brief, please\n",
		"full name\nAda Lovelace\nAlan Turing\nGrace Hopper\n",
		"question\nWhy?&nbsp;\nHow\nWhen\n",
		"url\nhttp://a.example\nhttp://b.example\n",
		"time\n12:30\n13:45\n14:00\n",
		"question\nAdd 1 and 2\nAdd 3 and 4\nAdd 5 and 6\n",
		"day\nMarch 3, 2024\nMay 4, 2023\nJune 5, 2022\n",
		"flow\n1,2000\n2,2500\n3,1000\n",
		"price\n$1,200\n$3,400\n$5,600\n",
		"flow\n1,5\n2,25\n\n3,5\n4,5\n",
	} {
		r, err := open("t", content, Options{})
		if err != nil {
			t.Fatal(err)
		}
		got := r.Columns()
		for row, err := range r.All() {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, row.Cells[0].Text)
		}
		if !slices.Equal(got, strings.FieldsFunc(content, func(c rune) bool { return c == '\n' })) {
			t.Errorf("%q: got %q", content, got)
		}
	}
}

func TestRowsAfterAnEmptyRowAreData(t *testing.T) {
	for _, content := range []string{
		"site,flow\nA,1.5\nB,2\n\nC,3\n",
		"site,flow\nA,1.5\nB,2\n\nNew York, 3\n",
		"site,flow\nA,1.5\nB,2\n\nC,\n",
		"site,flow\nA,1.5\nB,2\n\nThe old north plant,3\n",
		"site,flow\n\nA,2024\nB,2\nC,3\n",
		"Report\nsite,flow\n\nA,2024\nB,2\nC,3\n",
		"Report\nsite,flow\nA,1\n\nB,pending\nC,3\nD,4\n",
		"Report\nname,city\nAda,London\n\nBo,Oslo\nCy,Rome\n",
		"site, flow\nA, 1\n\nThe old north plant, 3\n",
		"prompt,answer\nName a kind of pump,gear\n\nNote: be brief,\n",
		"Report\nsite,day\nA,2024-01-01\n\nB,pending\nC,2024-01-02\nD,2024-01-03\n",
		"prompt,answer\nHi,hello\n\nWrite a poem about pumps,\n",
		"prompt,answer\nHi,hello\n\nTranslate: hej,hello\n",
	} {
		want, _, _ := read(t, "t", strings.ReplaceAll(content, "\n\n", "\n"), Options{KeepAllRows: true})
		if got, _, err := read(t, "t", content, Options{}); err != nil || got != want {
			t.Errorf("%q: got %s, %v, want %s", content, got, err, want)
		}
	}
}

func TestAnUnusualSeparatorIsRefusedWithTheFlagThatReadsIt(t *testing.T) {
	for separator, flag := range map[string]string{":": ":", "^": "^", "~": "~", "¦": "¦", "；": "；", "\x01": `\x01`, " ": "spaces", "   ": "spaces"} {
		for _, table := range []string{"site,flow\nOslo,1.5\nLund,2\n", "Report\nx,y\n1,2\n3,4\n", "a,b,c\nd,e,f\ng,h,i\nj,k,l\n"} {
			content := strings.ReplaceAll(table, ",", separator)
			if _, _, err := read(t, "t", content, Options{}); err == nil || !strings.Contains(err.Error(), "--delimiter '"+flag+"'") {
				t.Errorf("%q: got %v", content, err)
			}
			want, _, _ := read(t, "t", table, Options{})
			if got, _, err := read(t, "t", content, Options{Delimiter: flag}); got != want {
				t.Errorf("%q with the flag: got %s, %v", content, got, err)
			}
		}
	}
}

// TestEveryRuleHasAnExample holds that each example reads otherwise once its rule is taken out.
func TestEveryRuleHasAnExample(t *testing.T) {
	const table, list = "site,flow\nA,1\nB,2\n", "site\nA\nB\n"
	examples := map[string]string{
		"a comment or Excel's sep= line":                     "# exported\n" + list,
		"a title above a single column":                      "Sites\n\n" + list,
		"a label and its value":                              "From:,Ada\n" + table,
		"a line that is narrower than a header below it":     "Flows\n" + table,
		"details of the export above an empty row":           "Exported,2024-01-01\nAuthor,Ada\n\n" + table,
		"a title with as many commas as the header, or more": "Flows, by site, March\n" + table,
		"the end of a Markdown fence":                        table + "```\n",
		"a row of totals":                                    table + "Total,3\n",
		"a source or a note":                                 table + "Source:,plant\n",
		"a bare line after an empty row, or a comment":       table + "\nDraft\n",
		"a marked or wordy line after an empty row":          table + "\n*, estimated\n",
		"a caption":                        table + "Page 1,\n",
		"a row that was cut off":           table + "C\n",
		"a remark, or a row typed by hand": table + "New pump, 3\n",
	}
	outcome := func(rule string) string { return fmt.Sprint(read(t, "t", examples[rule], Options{})) }
	above, below := headerRules, footerRules
	for i, rule := range above {
		with := outcome(rule.name)
		if headerRules = slices.Delete(slices.Clone(above), i, i+1); outcome(rule.name) == with {
			t.Errorf("%s: %s with or without it", rule.name, with)
		}
		headerRules = above
	}
	for i, rule := range below {
		with := outcome(rule.name)
		if footerRules = slices.Delete(slices.Clone(below), i, i+1); outcome(rule.name) == with {
			t.Errorf("%s: %s with or without it", rule.name, with)
		}
		footerRules = below
	}
}

func TestDoubtfulLayoutsAreNotSilent(t *testing.T) {
	for _, c := range []struct {
		content    string
		opts       Options
		want, says string
	}{
		{"Sales\n\nregion,1,2\nA,5,6\n", Options{}, "", "--header-row 3"},
		{"Sales\n\nregion,1,2\nA,5,6\n", Options{HeaderRow: 3}, `region:text 1:integer 2:integer ["A",5,6]`, ""},
		{"Author,Ada\nUnit,kg\n\nsite,flow\nA,1\n", Options{}, `site:text flow:integer ["A",1]`, "header is on line 4"},
		{"Sales, 2024\na,b,c\nx,1\ny,2\nz,3\nw,4,5\n", Options{}, `a:text b:integer c:integer ["x",1,null] ["y",2,null] ["z",3,null] ["w",4,5]`, "header is on line 2"},
		{"Run 22, day shift\nflow\n1\n2\n", Options{}, "", "--header-row 1"},
		{"Flows, by site, in March, final\n,a,b\n0,1,2\n1,3,4\n", Options{}, `column_1:integer a:integer b:integer [0,1,2] [1,3,4]`, "header is on line 2"},
		{"a,b,c\nx,y\nz,w\n", Options{}, "", "--header-row 1"},
		{"Run 22,day shift,Saturday\ncm-1,%T\n4000,98.7\n", Options{}, "", "--header-row 1"},
		{"Run 22,Saturday, 11 May\ncm-1,%T\n4000,98.7\n", Options{}, `cm-1:integer %T:real [4000,98.7]`, "header is on line 2"},
		{"a,n\nx,1\ny,2\nNew pump, 3\n", Options{}, "", "t:4: this line reads like a remark"},
		{"a,n\nx,1\ny,2\nNew pump, 3\n", Options{KeepAllRows: true}, `a:text n:integer ["x",1] ["y",2] ["New pump",3]`, ""},
		{"tags\na,b\nc,d\n", Options{HeaderRow: 1}, `tags:text ["a,b"] ["c,d"]`, ""},
		{"flow\n1\n2\n\nSource: plant, 2024\n", Options{}, `flow:integer [1] [2]`, "--keep-all-rows"},
		{"a,n\nx,1\n\nSource: y, 2\n", Options{KeepAllRows: true}, `a:text n:integer ["x",1] ["Source: y",2]`, ""},
		{"a,n\nx,1\n\nSource: y, 2\nz,3\n", Options{}, `a:text n:integer ["x",1] ["Source: y",2] ["z",3]`, "looks like a note"},
	} {
		got, notes, err := read(t, "t", c.content, c.opts)
		if err != nil {
			notes = []string{err.Error()}
		}
		if got != c.want || !strings.Contains(strings.Join(notes, "\n"), c.says) {
			t.Errorf("%q with %+v: got %s, %q", c.content, c.opts, got, notes)
		}
	}
}
