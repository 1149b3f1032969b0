package cli

import "github.com/spf13/cobra"

func batchCommands(*app) []*cobra.Command { return nil }
