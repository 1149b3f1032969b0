// Command plant is an MCP server that mocks the control system of a small
// pumping station, in which something is wrong with pump 2.
//
//	triptych --mcp 'plant=go run ./docs/examples/plant'
//	go run ./docs/examples/plant --transport streamable-http --token secret
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/mark3labs/mcp-go/server"
)

const (
	stdio          = "stdio"
	sse            = "sse"
	streamableHTTP = "streamable-http"
)

type options struct {
	transport   string
	host        string
	port        int
	token       string
	mountPath   string
	issuerURL   string
	resourceURL string
	logLevel    slog.Level
}

func main() {
	opts, err := parseFlags(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	} else if err != nil {
		os.Exit(2)
	}
	if err := run(opts); err != nil {
		fmt.Fprintln(os.Stderr, "plant:", err)
		os.Exit(1)
	}
}

func run(opts options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: opts.logLevel}))
	mcpServer := newServer(newPlant(), log)
	if opts.transport != stdio {
		return serveHTTP(ctx, mcpServer, opts, log)
	}
	if err := server.NewStdioServer(mcpServer).Listen(ctx, os.Stdin, os.Stdout); ctx.Err() == nil {
		return err
	}
	return nil
}

// parseFlags reports its own errors, with the usage, to stderr.
func parseFlags(args []string, stderr io.Writer) (options, error) {
	var opts options
	flags := flag.NewFlagSet("plant", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Func("transport", "stdio, sse or streamable-http (default stdio; streamable-http with --host or --port)", func(name string) error {
		if name != stdio && name != sse && name != streamableHTTP {
			return errors.New("use stdio, sse or streamable-http")
		}
		opts.transport = name
		return nil
	})
	flags.StringVar(&opts.host, "host", "127.0.0.1", "address to listen on")
	flags.IntVar(&opts.port, "port", 3000, "port to listen on; 0 picks a free one")
	flags.StringVar(&opts.token, "token", "", "bearer token that HTTP requests must carry (default $PLANT_TOKEN, else a random one, printed)")
	flags.StringVar(&opts.mountPath, "mount-path", "/", "path under which /mcp or /sse is served")
	flags.StringVar(&opts.issuerURL, "issuer-url", "", "authorization server to name in the OAuth resource metadata")
	flags.StringVar(&opts.resourceURL, "resource-url", "", "this server's public URL, for the OAuth resource metadata (default where it listens)")
	flags.Func("log-level", "debug, info, warning or error (default info)", func(name string) error {
		level, ok := map[string]slog.Level{
			"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn,
			"warning": slog.LevelWarn, "error": slog.LevelError, "critical": slog.LevelError,
		}[strings.ToLower(name)]
		if !ok {
			return errors.New("use debug, info, warning or error")
		}
		opts.logLevel = level
		return nil
	})
	if err := flags.Parse(args); err != nil {
		return opts, err
	}
	if flags.NArg() > 0 {
		err := fmt.Errorf("unexpected argument %q", flags.Arg(0))
		fmt.Fprintln(stderr, err)
		return opts, err
	}
	if opts.token == "" {
		opts.token = os.Getenv("PLANT_TOKEN")
	}
	if opts.transport == "" {
		opts.transport = stdio
		flags.Visit(func(f *flag.Flag) {
			if f.Name == "host" || f.Name == "port" {
				opts.transport = streamableHTTP
			}
		})
	}
	return opts, nil
}
