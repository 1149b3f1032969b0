package apikeys

import (
	"slices"
	"testing"
)

func TestAKeyIsScrubbedUnderAnyName(t *testing.T) {
	keys := Set{Variables: []string{"OPENAI_API_KEY"}, Values: []string{"sk-0123456789", "none"}}
	got := keys.Scrub([]string{"OPENAI_API_KEY=x", "COPY=sk-0123456789", "COLOR=none", "PATH=/bin"})
	if want := []string{"COLOR=none", "PATH=/bin"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
