package batch_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/triptych/triptych/session/batch/rowtrace"
)

const awkwardRows = `{"z":9007199254740993,"q":"a, \"b\"\nc <é>","n":1.50,"nested":{"b":[1,null],"a":{}},"no":null,"on":true}
{"z":-2,"q":"007","n":1e3,"nested":[],"no":null,"on":false}
`

// convert takes a file through a block that adds the column "reply", into each format in turn.
func convert(t *testing.T, name, content string, formats ...string) string {
	t.Helper()
	f, job := newFlow(t), newJob(t, name, content, "")
	dir := filepath.Dir(job.Input)
	for i, format := range formats {
		job.Output = filepath.Join(dir, "out"+strings.Repeat("_", i)+format)
		runFile(t, parse(t, f.block("output_cols: reply"+strings.Repeat("_", i))), job)
		job.Input = job.Output
	}
	output := read(t, job.Output)
	for _, text := range []string{"a, \"b\"\nc <é>", "007", "Café"} {
		reply := flowReply("re: " + text)
		output = strings.NewReplacer(reply, "R", `"`+strings.ReplaceAll(reply, `"`, `""`)+`"`, "R").Replace(output)
	}
	return output
}

func TestOtherColumnsPassThroughExactly(t *testing.T) {
	equal(t, convert(t, "in.jsonl", awkwardRows, ".jsonl"), strings.ReplaceAll(awkwardRows, "}\n", `,"reply":R}`+"\n"))
	equal(t, convert(t, "in.jsonl", awkwardRows, ".json", ".jsonl"), strings.ReplaceAll(awkwardRows, "}\n", `,"reply":R,"reply_":R}`+"\n"))
	equal(t, convert(t, "in.jsonl", awkwardRows, ".tsv", ".csv"), `z,q,n,nested,no,on,reply,reply_
9007199254740993,"a, ""b""
c <é>",1.50,"{""b"":[1,null],""a"":{}}",,true,R,R
-2,007,1e3,[],,false,R,R
`)
	// Parquet holds a number's value, not its spelling.
	equal(t, convert(t, "in.jsonl", awkwardRows, ".parquet", ".parquet", ".jsonl"),
		strings.NewReplacer("1.50", "1.5", "1e3", "1000.0", "}\n", `,"reply":R,"reply_":R,"reply__":R}`+"\n").Replace(awkwardRows))
}

func TestRowsWithDifferentColumns(t *testing.T) {
	equal(t, convert(t, "in.json", `[{"q":"007","a":1}, {"b":2,"q":"007"}]`, ".csv"), "q,a,b,reply\n007,1,,R\n007,,2,R\n")
}

func TestInputAsPeopleSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("id\tq\r\n01\tCafé\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"excel.csv":   "\ufeffid,q\r\n01,Café\r\n,\r\n",
		"german.csv":  "sep=;\r\nid;q\r\n01;Caf\xe9\r\n",
		"title.csv":   "Questions for May\n\nid,q\n01,Café\n",
		"unicode.txt": utf16,
		"pretty.json": "[\n  {\n    \"id\": \"01\",\n    \"q\": \"Café\"\n  }\n]",
		"blank.JSONL": "\ufeff{\"id\":\"01\",\"q\":\"Café\"}\r\n\r\n",
	} {
		equal(t, name+convert(t, name, content, ".csv"), name+"id,q,reply\n01,Café,R\n")
	}
}

func TestAColumnIsFoundInAnyCase(t *testing.T) {
	equal(t, convert(t, "in.csv", "ID,Q\n1,Café\n", ".csv"), "ID,Q,reply\n1,Café,R\n")
	equal(t, convert(t, "in.json", `[{"Q":"007","q":"Café"}]`, ".jsonl"), `{"Q":"007","q":"Café","reply":R}`+"\n")
}

func TestCSVEscapesFormulasAndLeavesNumbers(t *testing.T) {
	for cell, want := range map[string]string{
		`"=1+1"`: "'=1+1", `"@SUM(A1)"`: "'@SUM(A1)", `"+cmd|x"`: "'+cmd|x", `"-2+3"`: "'-2+3", `" =A1"`: "' =A1", `"\tx"`: "'\tx",
		`-5`: "-5", `-1.5e-7`: "-1.5e-7", `"-5"`: "-5", `"+4.5%"`: "+4.5%", `"a=b"`: "a=b",
	} {
		equal(t, convert(t, "in.jsonl", `{"=h":`+cell+`,"q":"007"}`, ".csv"), "'=h,q,reply\n"+want+",007,R\n")
	}
	job := newJob(t, "in.csv", "f,q\n=1+1,x\n", "out.csv")
	job.RawFormulas = true
	runFile(t, parse(t, newFlow(t).block()), job)
	equal(t, strings.Contains(read(t, job.Output), "\n=1+1,x,"), "true")
}

func TestAnEmptyInputGivesAnEmptyOutput(t *testing.T) {
	equal(t, convert(t, "in.csv", "id,q\n", ".parquet", ".csv"), "id,q,reply,reply_\n")
	equal(t, convert(t, "in.json", "[]", ".json"), "[]\n")
}

func TestATraceIsReadFromEveryFormat(t *testing.T) {
	for _, format := range []string{".csv", ".json", ".parquet"} {
		job := newJob(t, "in.jsonl", `{"q":"a"}`+"\n"+`{"q":"b"}`, "out"+format)
		runFile(t, parse(t, newFlow(t).block()), job)
		messages, err := rowtrace.Read(job.Output, 2, "")
		if err != nil || messages[len(messages)-1].Content != "re: b" {
			t.Errorf("%s gave %v, %v", format, messages, err)
		}
	}
}
