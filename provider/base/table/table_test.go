package table

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
)

func open(name, content string, opts Options) (*Reader, error) {
	return NewReader(name, io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))), opts)
}

// read returns a table as "name:type …" and then a JSON array for each row.
func read(t testing.TB, name, content string, opts Options) (text string, notes []string, err error) {
	r, err := open(name, content, opts)
	if err != nil {
		return "", nil, err
	}
	columns, notes, err := Infer(t.Context(), r)
	if err != nil {
		return "", nil, err
	}
	var words []string
	for _, c := range columns {
		words = append(words, c.Name+":"+string(c.Type)+c.Unit)
	}
	for row, err := range r.All() {
		if err != nil {
			t.Fatalf("the second reading failed: %v", err)
		}
		values := make([]any, len(columns))
		for _, cell := range row.Cells {
			for i, c := range columns {
				if c.Name == cell.Column {
					values[i] = c.Value(cell)
				}
			}
		}
		encoded, err := json.Marshal(values)
		if err != nil {
			t.Fatalf("line %d: %v", row.Line, err)
		}
		words = append(words, string(encoded))
	}
	return strings.Join(words, " "), notes, nil
}

func encode(e encoding.Encoding, text string) string {
	encoded, _ := e.NewEncoder().String(text)
	return encoded
}

const (
	clean     = "site,code,flow,day\nMalmö,007,1.5,2024-03-15\nOslo,012,1234.25,2024-04-02\n"
	cleanRead = `site:text code:text flow:real day:date ["Malmö","007",1.5,"2024-03-15"] ["Oslo","012",1234.25,"2024-04-02"]`
)

var variants = map[string]string{
	"clean.csv":          clean,
	"crlf.csv":           strings.ReplaceAll(clean, "\n", "\r\n"),
	"cr.csv":             strings.ReplaceAll(clean, "\n", "\r"),
	"no-last-line.csv":   strings.TrimSpace(clean),
	"bom.csv":            "\ufeff" + clean,
	"utf-16le.csv":       encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean),
	"utf-16be.csv":       encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), clean),
	"utf-16-no-bom.csv":  encode(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), clean),
	"windows-1252.csv":   encode(charmap.Windows1252, clean),
	"decomposed.csv":     strings.ReplaceAll(clean, "ö", "o\u0308"),
	"tabs.tsv":           strings.ReplaceAll(clean, ",", "\t"),
	"tabs-called.csv":    strings.ReplaceAll(clean, ",", "\t"),
	"pipes.txt":          strings.ReplaceAll(clean, ",", "|"),
	"spaced.csv":         strings.ReplaceAll(clean, ",", ", "),
	"padded-with-nul":    clean + strings.Repeat("\x00", 400),
	"german.csv":         "site;code;flow;day\nMalmö;007;1,5;15.03.2024\nOslo;012;1.234,25;02.04.2024\n",
	"french.csv":         "site;code;flow;day\nMalmö;007;1,5;15/03/2024\nOslo;012;1\u202f234,25;02/04/2024\n",
	"american.csv":       "site,code,flow,day\nMalmö,007,1.5,3/15/2024\nOslo,012,\"1,234.25\",4/2/2024\n",
	"quoted.csv":         `"site","code","flow","day"` + "\n" + `"Malmö","007","1,5","15 Mar 2024"` + "\n" + `"Oslo","012","1234,25","2 Apr 2024"`,
	"separator-line.csv": "sep=,\n" + clean,
	"title.csv":          "Flow report\n\n" + clean,
	"title-no-gap.csv":   "Flow report\n" + clean,
	"title-cells.csv":    "Flow report,,,\nExported:,2024-05-01,,\n,,,\n" + clean,
	"title-commas.csv":   "Flows, by site, March, 2024\n" + clean,
	"header-again.csv":   strings.Replace(clean, "Oslo", "site,code,flow,day\nOslo", 1),
	"excel-codes.csv":    strings.NewReplacer("007", `="007"`, "012", `"=""012"""`).Replace(clean),
	"comments.csv":       "# from the historian\n" + clean,
	"empty-rows.csv":     strings.ReplaceAll(clean, "\n", "\n\n,,,\n"),
	"empty-columns.csv":  "," + strings.TrimSuffix(strings.ReplaceAll(clean, "\n", ",,\n,"), ","),
	"units.csv":          strings.Replace(clean, "\n", "\n,,m³/h,\n", 1),
	"totals.csv":         clean + "Total,,1235.75,\n\nSource: the historian\n",
	"array.json":         `[{"site":"Malmö","code":"007","flow":1.5,"day":"2024-03-15"},{"site":"Oslo","code":"012","flow":1234.25,"day":"2024-04-02"}]`,
	"wrapped.json":       `{"n":2,"rows":[{"site":"Malmö","code":"007","flow":1.5,"day":"2024-03-15"},{"site":"Oslo","code":"012","flow":1234.25,"day":"2024-04-02"}]}`,
	"comments.json":      "// flows\n[{\"site\":\"Malm\\u00f6\",\"code\":\"007\",\"flow\":\"1.5\",\"day\":\"2024-03-15\",},\n{\"day\":\"2024-04-02\",\"site\":\"Oslo\",\"code\":\"012\",\"flow\":1234.25},]",
	"lines.jsonl":        "{\"site\":\"Malmö\",\"code\":\"007\",\"flow\":1.5,\"day\":\"2024-03-15\"}\r\n\r\n{\"site\":\"Oslo\",\"code\":\"012\",\"flow\":1234.25,\"day\":\"2024-04-02\"}",
}

func TestVariantsReadAsTheCleanFile(t *testing.T) {
	for name, content := range variants {
		if got, _, err := read(t, name, content, Options{}); got != cleanRead {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestCellsKeepTheirMeaning(t *testing.T) {
	for _, c := range []struct{ content, want, note string }{
		{"a,a,,a_2\nw,x,y,z\n", `a:text a_3:text column_3:text a_2:text ["w","x","y","z"]`, "repeats the name"},
		{"id,n\n12345678901234567890,9007199254740993\n", `id:text n:integer ["12345678901234567890",9007199254740993]`, ""},
		{"name,phone\nAda,+4712345678\n", `name:text phone:text ["Ada","+4712345678"]`, ""},
		{"street,part,weight,speed\n12 Main,12E3,1.5 kg,3 km/h\n", `street:text part:text weight:realkg speed:integerkm/h ["12 Main","12E3",1.5,3]`, ""},
		{"host,ip\na,10.100.200.100\n", `host:text ip:text ["a","10.100.200.100"]`, ""},
		{"item,cost,share\na,$5.50,10%\nb,($2.00),5%\n", `item:text cost:real$ share:integer% ["a",5.5,10] ["b",-2,5]`, ""},
		{"item,cost\na,$5\nb,€2\n", `item:text cost:text ["a","$5"] ["b","€2"]`, ""},
		{"a,ok,none\nx,TRUE,\ny,false,\n", `a:text ok:boolean none:empty ["x",1,null] ["y",0,null]`, ""},
		{"a,n\nx,1\ny,n/a\n", `a:text n:integer ["x",1] ["y",null]`, "read as empty"},
		{"country,n\nNA,1\nSE,2\n", `country:text n:integer ["NA",1] ["SE",2]`, ""},
		{"a,n\nx,1\ny,2\nz,about 3\n", `a:text n:integer ["x",1] ["y",2] ["z","about 3"]`, "kept as text"},
		{"firm,n\nShell,1\nBP,2\nTotal,7\n", `firm:text n:integer ["Shell",1] ["BP",2] ["Total",7]`, "not the sum"},
		{"a,b\n\"two\nlines\",\"say \"\"hi\"\"\"\n5\" pipe,x\n", `a:text b:text ["two\nlines","say \"hi\""] ["5\" pipe","x"]`, ""},
		{"flow\n1,5\n2,25\n", `flow:real [1.5] [2.25]`, ""},
		{"question\nWhy, though?\nHow\nWhen\n", `question:text ["Why, though?"] ["How"] ["When"]`, ""},
		{"site,2023,2024\nOslo,1,2\n", `site:text 2023:integer 2024:integer ["Oslo",1,2]`, ""},
		{"a,b,c\nx,1\n", `a:text b:integer c:empty ["x",1,null]`, ""},
		{`[{"a":{"b":[1]},"n":NaN},{"n":2,"late":true}]`, `a:text n:integer late:boolean ["{\"b\":[1]}",null,null] [null,2,1]`, ""},
	} {
		got, notes, err := read(t, "t", c.content, Options{})
		if said := strings.Join(notes, "\n"); got != c.want || !strings.Contains(said, c.note) || c.note == "" && said != "" {
			t.Errorf("%q\n got %s, %q, %v\nwant %s, %q", c.content, got, notes, err, c.want, c.note)
		}
	}
}

func TestAmbiguityNamesTheFlagThatSettlesIt(t *testing.T) {
	for _, c := range []struct {
		content, says string
		opts          Options
		want          string
	}{
		{"a,d\nx,01/02/2024\n", "t:2: \"01/02/2024\" in column \"d\" may have the day or the month first; pass --date-order", Options{DateOrder: "dmy"}, `a:text d:date ["x","2024-02-01"]`},
		{"a,d\nx,01/02/2024\n", "--text", Options{Text: []string{"d"}}, `a:text d:text ["x","01/02/2024"]`},
		{"a;n\nx;1.234\n", "--decimal", Options{Decimal: "comma"}, `a:text n:integer ["x",1234]`},
		{"a,n\nx,\"1,234\"\n", "--decimal", Options{Decimal: "comma"}, `a:text n:real ["x",1.234]`},
		{"Oslo,1\nBergen,2\n", "--no-header", Options{NoHeader: true}, `column_1:text column_2:integer ["Oslo",1] ["Bergen",2]`},
		{encode(japanese.ShiftJIS, "a,b\n東京都港区,x\n"), "--encoding", Options{Encoding: "shift_jis"}, `a:text b:text ["東京都港区","x"]`},
	} {
		if _, _, err := read(t, "t", c.content, Options{}); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%q: got %v, want %s", c.content, err, c.says)
		}
		if got, _, err := read(t, "t", c.content, c.opts); got != c.want {
			t.Errorf("%q with %+v: got %s, %v", c.content, c.opts, got, err)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for _, c := range []struct{ name, content, says string }{
		{"t.csv", " \n", "t.csv is empty"},
		{"t.csv", "a,b\nx,\"open\ny,z\n", "t.csv:2: a quote opens here and never closes"},
		{"t.csv", "a,b\nx,1\ny,2\nz,3,extra\n", "t.csv:4: cell 3"},
		{"t.csv", "PK\x03\x04rest", "save the sheet as CSV"},
		{"t.csv", strings.Repeat("\x00", 1<<20), "binary file"},
		{"t.csv", strings.Repeat("a,", MaxColumns) + "a\n", "more than 1000 columns"},
		{"t.json", "[{\"a\":1},\n{\"a\":", "t.json:2: this is not valid JSON"},
		{"t.json", `[{"a":1}`, "never closes"},
		{"t.json", `[1,2]`, "must be an object"},
	} {
		if _, _, err := read(t, c.name, c.content, Options{}); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%.40q: got %v, want %s", c.content, err, c.says)
		}
	}
	if _, err := NewReader("huge.csv", io.NewSectionReader(strings.NewReader(""), 0, maxFileBytes+1), Options{}); err == nil || !strings.Contains(err.Error(), "larger than") {
		t.Errorf("a huge file: %v", err)
	}
}

func TestOneBadLineCostsOneRow(t *testing.T) {
	r, err := open("t.jsonl", "{\"a\":1}\n{\"a\":\nnonsense\n{\"a\":4}\n", Options{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for row, err := range r.All() {
		if _, bad := errors.AsType[*RowError](err); bad {
			got = append(got, "bad")
		} else {
			got = append(got, row.Cells[0].Text)
		}
	}
	if strings.Join(got, " ") != "1 bad bad 4" {
		t.Errorf("got %v", got)
	}
}

// FuzzRead holds that whatever Infer accepts reads again, into values that JSON can carry.
func FuzzRead(f *testing.F) {
	for name, content := range variants {
		f.Add(content, strings.Contains(name, ".json"))
	}
	f.Fuzz(func(t *testing.T, content string, isJSON bool) {
		name := "t.csv"
		if isJSON {
			name = "t.jsonl"
		}
		if _, _, err := read(t, name, content, Options{}); err != nil && !strings.HasPrefix(err.Error(), name) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
