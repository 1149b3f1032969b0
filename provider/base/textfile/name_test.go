package textfile_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider/base/textfile"
)

func TestErrorsCallAFileByTheGivenName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "draft")
	_, missing := textfile.ReadAs(path, "the saved file", 1)
	if !errors.Is(missing, fs.ErrNotExist) {
		t.Errorf("got %v", missing)
	}
	if err := os.WriteFile(path, []byte("long"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, tooLarge := textfile.ReadAs(path, "the saved file", 1)
	for _, err := range []error{missing, tooLarge} {
		if err == nil || strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), "the saved file") {
			t.Errorf("got %v", err)
		}
	}
}
