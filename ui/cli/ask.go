package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/plain/console"
	"github.com/triptych/triptych/ui/internal/screen/composer"
)

const maxPipedBytes = 16 << 20

func askCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "ask [PROMPT]",
		Short: "Run one turn with no screen",
		Long: "Runs one turn and prints the answer. Piped input is appended to the prompt, and @path\n" +
			"attaches a file. Reasoning and tool calls go to stderr.",
		Example: `  triptych ask "What is in @go.mod?"
  git diff | triptych ask "Write a commit message"
  triptych ask --mcp ./server.py --allow 'server/*' --json "Why is pump 2 alarming?"`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.runAsk(cmd.Context(), args, asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the messages, iterations, session id and usage as one object")
	return cmd
}

// askOutput is what `ask --json` prints.
type askOutput struct {
	Messages             session.Messages `json:"messages"`
	Iterations           int              `json:"iterations"`
	MaxIterationsReached bool             `json:"max_iterations_reached"`
	SessionID            string           `json:"session_id"`
	Usage                askUsage         `json:"usage"`
	Error                string           `json:"error,omitempty"`
	console.Footer
}

type askUsage struct {
	provider.Usage
	Total int `json:"total_tokens"`
}

func (a *app) runAsk(ctx context.Context, args []string, asJSON bool) error {
	prompt, err := readPrompt(ctx, args)
	if err != nil {
		return badUsage(err)
	}
	chat, err := a.openPlainChat(ctx)
	if err != nil {
		return err
	}
	printer := a.console.Turn(console.TurnOptions{Hub: chat.Agent().Hub, HideAnswer: asJSON, HideReasoning: a.cfg.NoReasoning})
	var footer console.Footer
	result, err := chat.Send(ctx, prompt, a.checkingRules(chat.Agent().Hub, footer.Before(printer.Observe)))
	a.console.PrintFooter(&footer)
	printErr := printer.Err()
	if asJSON {
		output := askOutput{
			Messages: chat.Messages(), Iterations: result.Iterations, MaxIterationsReached: result.MaxIterationsReached,
			SessionID: chat.ID(), Usage: askUsage{result.Usage, result.Usage.Input + result.Usage.Output}, Footer: footer,
		}
		if err != nil {
			output.Error = a.secrets.String(err.Error())
		}
		printErr = printJSON(a, output)
	}
	switch {
	case err != nil:
		return err
	case result.MaxIterationsReached:
		return &exitError{exitIterations, fmt.Errorf(
			"the limit of %d model calls was reached before an answer; raise --max-iterations, or resume with --continue", result.Iterations)}
	}
	return printErr
}

func (a *app) openPlainChat(ctx context.Context) (*session.Conversation, error) {
	model, err := a.model()
	if err != nil {
		return nil, badUsage(err)
	}
	if model == nil {
		return nil, badUsagef("%w: pass --model (with --api-base for your own endpoint), set OPENAI_API_KEY, "+
			"or run `triptych` to pick one", session.ErrNoModel)
	}
	servers, err := a.allServers(ctx)
	if err != nil {
		return nil, err
	}
	for _, server := range servers {
		for _, warning := range server.Warnings {
			a.notify("%s: %s", server.Name, warning)
		}
	}
	hub, err := a.startServers(a.terminalHooks(model), servers)
	if err != nil {
		return nil, err
	}
	agent := a.agent(model, hub)
	if err := a.equip(&agent); err != nil {
		return nil, err
	}
	agent.Approve = a.approver(a.console.Approve)
	return a.firstChat(ctx, agent, nil)
}

func readPrompt(ctx context.Context, args []string) (session.Prompt, error) {
	text := strings.Join(args, " ")
	prompt, err := composer.Draft{Text: text}.Prompt()
	if err != nil {
		return session.Prompt{}, err
	}
	if !console.IsTerminal(os.Stdin) {
		piped, err := console.ReadStdin(ctx, maxPipedBytes)
		if err != nil {
			return session.Prompt{}, err
		}
		if strings.ContainsRune(piped, 0) {
			return session.Prompt{}, errors.New("the piped input is not text; attach an image with @path")
		}
		if prompt.Text == "" {
			prompt.Text = piped
		} else if strings.TrimSpace(piped) != "" {
			prompt.Text += "\n\n" + piped
		}
	}
	if strings.TrimSpace(prompt.Text) == "" {
		return session.Prompt{}, errors.New(`there is no prompt; give one, as in triptych ask "Hello", or pipe it in`)
	}
	return prompt, nil
}
