package rowfile

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/triptych/triptych/provider/base/table"
)

// rewrite returns a file's rows in another format.
func rewrite(path string, format Format) ([]byte, error) {
	reader, err := Open(path, table.Options{})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	schema := Schema{Columns: reader.Columns()}
	var rows []Row
	for row, err := range reader.Rows() {
		if err != nil {
			return nil, err
		}
		schema.Add(row)
		rows = append(rows, row)
	}
	var out bytes.Buffer
	writer, err := NewWriter(&out, format, schema.Columns, false)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		if err := writer.Write(row); err != nil {
			return nil, err
		}
	}
	err = writer.Close()
	return out.Bytes(), err
}

func save(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestParquetFromArrowIsReadAndCopied(t *testing.T) {
	const want = `{"q":"é","big":18446744073709551615,"small":-1,"real":0.1,"price":-12.30,"day":"1969-12-31","clock":"08:30:00","at":"2024-02-29T12:00:00.005Z","blob":"/wA=","messages":[{"role":"user","content":"hi"},null],"grid":[[1,2],[],null],"tags":{"a":1},"none":null}
{"q":null,"big":0,"small":null,"real":null,"price":0.05,"day":null,"clock":null,"at":null,"blob":"","messages":[],"grid":null,"tags":{},"none":null}
`
	copied, err := rewrite("testdata/arrow.parquet", Parquet)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"testdata/arrow.parquet", save(t, "copy.parquet", copied)} {
		if got, err := rewrite(path, JSONLines); string(got) != want {
			t.Errorf("%s: %v\n%s", path, err, got)
		}
	}
}

// FuzzRowFile checks that whatever is read can be written in every format.
func FuzzRowFile(f *testing.F) {
	arrow, err := os.ReadFile("testdata/arrow.parquet")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(arrow)
	f.Add(arrow[:len(arrow)/2])
	f.Add([]byte("a;b\n=1;\"x\ny\"\n"))
	f.Add([]byte(`[{"a":1,"b":{"c":[]}},{"a":1e999,"":"\ud800"}]`))
	f.Add([]byte("{\"a\":1,\"a\":true}\n{}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		name := "rows.csv"
		if bytes.HasPrefix(data, []byte("PAR1")) {
			name = "rows.parquet"
		} else if bytes.IndexAny(data, "[{") == 0 {
			name = "rows.json"
		}
		path := save(t, name, data)
		rows, err := rewrite(path, JSON)
		if err != nil {
			return
		}
		if !json.Valid(rows) {
			t.Errorf("wrote %s", rows)
		}
		for _, format := range []Format{CSV, Parquet} {
			if _, err := rewrite(path, format); err != nil && name != "rows.parquet" {
				t.Errorf("format %d: %v", format, err)
			}
		}
	})
}
