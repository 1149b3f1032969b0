//go:build interop && linux

package stories

import "testing"

// TestCostlyLimits runs one trial at a time, since some take gigabytes.
func TestCostlyLimits(t *testing.T) { tryLimits(t, true) }
