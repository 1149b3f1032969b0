package batch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/triptych/triptych/session/batch/internal/journal"
)

// The fixture is what a real run left. If a fingerprint changes, users pay for their rows again.
func TestAJournalOfEveryReleasedFormatIsResumed(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	must(os.CopyFS(dir, os.DirFS("testdata/format1")))
	pipeline, err := Load(filepath.Join(dir, "p.yaml"), Options{})
	must(err)
	in, err := openInput(Job{Input: filepath.Join(dir, "in.csv")})
	must(err)
	defer in.reader.Close()
	must(in.survey(t.Context(), t.Logf))
	kept, err := journal.Open(filepath.Join(dir, "journal"))
	must(err)
	defer kept.Close()

	if origin, paid := kept.Origin(); !paid || origin != (journal.Origin{Pipeline: pipeline.meaning(), Input: in.hash}) {
		t.Errorf("the journal is for %+v, but this run for %s and %s", origin, pipeline.meaning(), in.hash)
	}
	steps, err := kept.Steps(1)
	must(err)
	var replies []string
	for row, err := range in.reader.Rows() {
		must(err)
		replies = append(replies, string(steps[pipeline.blocks[0].stepKey(branch{row: row})].Value))
	}
	if len(replies) != 1 || !strings.Contains(replies[0], "Bleed the casing.") {
		t.Errorf("the rows found %q", replies)
	}
}
