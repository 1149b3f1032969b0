package statefile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheStoredFormStaysAsReleased(t *testing.T) {
	file := File[[]string]{filepath.Join(t.TempDir(), "state.json")}
	if err := file.Update(func(list *[]string) { *list = append(*list, "a") }); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(file.Path); string(got) != "{\n  \"version\": 1,\n  \"data\": [\n    \"a\"\n  ]\n}\n" {
		t.Errorf("wrote %q", got)
	}
}

func TestADamagedOrNewerFileIsLeftAlone(t *testing.T) {
	for text, want := range map[string]string{"{\n\"data\": [,": "state.json:2: ", `{"version": 2, "data": {}}`: "newer triptych"} {
		file := File[[]string]{filepath.Join(t.TempDir(), "state.json")}
		if err := os.WriteFile(file.Path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		err := file.Update(func(*[]string) {})
		if kept, _ := os.ReadFile(file.Path); err == nil || !strings.Contains(err.Error(), want) || string(kept) != text {
			t.Errorf("%q gave %v, and is now %q", text, err, kept)
		}
	}
}
