package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/ui/internal/app/config"
	"github.com/triptych/triptych/ui/internal/serve"
)

func serveCommand(a *app) *cobra.Command {
	var given config.Serve
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the toolsets and a model over HTTP, for a team",
		Long: "Serves memory, knowledge and data, and the model if one is set, under /api/v1 and as an\n" +
			"MCP server at /mcp. The key is TRIPTYCH_API_KEY, or one of [[serve.keys]] in config.toml.",
		Example: "  export TRIPTYCH_API_KEY=$(openssl rand -hex 24)\n  triptych serve --model ollama/qwen3.5:4b\n" +
			"  triptych --backend http://" + serve.DefaultAddress + " --memory",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			saved := a.cfg.Serve
			return a.serve(cmd.Context(), config.Serve{
				Listen: cmp.Or(given.Listen, saved.Listen, serve.DefaultAddress), RateLimit: cmp.Or(given.RateLimit, saved.RateLimit),
				TLSCert: cmp.Or(given.TLSCert, saved.TLSCert), TLSKey: cmp.Or(given.TLSKey, saved.TLSKey),
				Quota: cmp.Or(given.Quota, saved.Quota), Keys: saved.Keys,
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&given.Listen, "listen", "", "the `HOST:PORT` to listen on; "+serve.DefaultAddress+" by default")
	flags.StringVar(&given.TLSCert, "tls-cert", "", "serve HTTPS with the certificate in this `FILE`")
	flags.StringVar(&given.TLSKey, "tls-key", "", "the `FILE` with the certificate's private key")
	flags.IntVar(&given.RateLimit, "rate-limit", 0, fmt.Sprintf("allow each key `N` requests a minute; %d by default", serve.DefaultRateLimit))
	flags.StringVar(&given.Quota, "quota", "", "let each key store `SIZE`, such as 500MB, or none for no limit; "+serve.DefaultQuota+" by default")
	return cmd
}

func (a *app) serve(ctx context.Context, settings config.Serve) error {
	a.cfg.Backend = "" // A client's setting in the same shell must not make us our own backend.
	options, err := a.serveOptions(settings)
	if err != nil {
		return err
	}
	log, flush := serve.Unblocked(func(line string) { fmt.Fprintln(a.stderr, line) })
	defer flush()
	options.Log = log
	handler, err := serve.New(options)
	if err != nil {
		return badUsage(err)
	}
	defer handler.Close()
	certificates, err := serve.LoadCertificates(settings.TLSCert, settings.TLSKey)
	if err != nil {
		return badUsage(err)
	}
	listener, err := handler.Listen(settings.Listen)
	if errors.Is(err, errkind.Invalid) {
		return badUsage(err)
	} else if err != nil {
		return err
	}
	scheme, model := "http", "no model"
	if certificates != nil {
		scheme = "https"
	} else if !serve.IsLoopback(listener) {
		a.notify("keys and data will cross the network unencrypted; use --tls-cert and --tls-key, or a proxy that adds TLS")
	}
	if options.Model != nil {
		model = "the model " + options.Model.Name()
	}
	a.notify("serving %s://%s with %s", scheme, listener.Addr(), model)
	return handler.Serve(ctx, listener, certificates)
}

func (a *app) serveOptions(settings config.Serve) (options serve.Options, err error) {
	options = serve.Options{Dir: a.cfg.Dirs.DataFile("serve"), Defaults: a.requestDefaults(), Window: a.cfg.ContextWindow}
	options.Keys = serve.Keys(settings, a.cfg.Env.Get, backendKeyVariable)
	if options.Engine, err = a.searchEngine(); err != nil {
		return options, err
	}
	model, err := a.model()
	options.Model, options.Answer = model, a.answerWith(func() (provider.Provider, error) { return model, nil })
	return options, err
}
