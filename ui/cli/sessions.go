package cli

import "github.com/spf13/cobra"

func sessionCommands(*app) []*cobra.Command { return nil }
