// Package stories tests the real binary from outside, one user's story a test.
// It is no API.
package stories

import (
	"os"
	"testing"

	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func TestMain(m *testing.M) { os.Exit(storytest.Main(m)) }
