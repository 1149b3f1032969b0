package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/ui/internal/plain/doctor"
)

func doctorCommand(a *app) *cobra.Command {
	var call, forget bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, keys, endpoints, model and servers",
		Long: "Says what is configured and reachable, and what to do about each failure. It lists\n" +
			"models and starts the MCP servers, and calls the model only with --call.",
		Example: `  triptych doctor
  triptych doctor --model ollama/qwen3.5:4b --mcp ./server.py --call`,
		Args:        cobra.NoArgs,
		Annotations: map[string]string{noSettings: "it reports their faults itself"},
		RunE:        func(cmd *cobra.Command, _ []string) error { return a.runDoctor(cmd.Context(), call, forget) },
	}
	cmd.Flags().BoolVar(&call, "call", false, "make one small model call, to see that the model answers and calls tools")
	cmd.Flags().BoolVar(&forget, "forget", false, "forget the workarounds that were learned from refused requests")
	return cmd
}

func (a *app) runDoctor(ctx context.Context, call, forget bool) error {
	report := doctor.NewReport(a.stdout, a.secrets, version())
	if err := a.loadSettings(ctx); err != nil {
		report.BadSettings(err)
		return &exitError{code: exitUsage}
	}
	healthy := report.Examine(ctx, doctor.Subject{
		Settings: a.cfg, Catalog: a.catalog(), KeyVariables: a.keyVariables(), Agent: a.agent(nil, nil), Call: call, Forget: forget,
		Model: func() (provider.Provider, error) {
			model, err := a.model()
			if err != nil {
				return nil, err
			}
			return model, startModel(ctx, model)
		},
		Hooks:    a.hooksFile,
		Embedder: func() (doctor.Embedder, error) { return a.embedder() },
		Hub:      func() (*mcpconn.Hub, error) { return a.hub(ctx, mcpconn.Options{}) },
	})
	if err := ctx.Err(); healthy || err != nil {
		return err
	}
	return errReported
}
