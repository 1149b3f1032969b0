// Triptych is a full-screen terminal chat for tool-calling models and MCP servers.
package main

import (
	"os"

	"github.com/triptych/triptych/ui/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
