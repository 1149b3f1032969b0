// Command llama-server stands in for the real one, in our own tests.
package main

import "github.com/triptych/triptych/provider/local/localtest"

func main() { localtest.Serve() }
