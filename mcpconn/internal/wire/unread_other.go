//go:build !unix

package wire

import "os"

// hasUnread cannot tell here, so a server counts as started at once.
func hasUnread(*os.File) bool { return false }
