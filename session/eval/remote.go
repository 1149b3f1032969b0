package eval

import (
	"fmt"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/langflow"
	"github.com/triptych/triptych/provider/langgraph"
)

// IsRemote reports whether an unwrapped provider is a remote agent.
func IsRemote(model provider.Provider) bool {
	switch model.(type) {
	case *langflow.Client, *langgraph.Client:
		return true
	}
	return false
}

// Admits says why the model cannot run a case as it is written, or returns nil.
// A remote agent runs its tools on its server, where nothing of ours can stand in for them.
func (m Model) Admits(c Case) error {
	if m.Remote && (c.FirstReply || c.Results != nil) {
		return fmt.Errorf("%s is a remote agent, and would really run its own tools", m.Provider.Name())
	}
	return nil
}

// checkRemote returns the first thing in the suite that a remote agent cannot do.
func (s *Suite) checkRemote(agent Model) error {
	for _, c := range s.Cases {
		if err := agent.Admits(c); err != nil {
			return fmt.Errorf("%s: case %.60q is to run no tool, but %w; to allow that, remove its first_reply and results", s.File, c.Name, err)
		}
	}
	if len(s.Variants) > 1 {
		return fmt.Errorf("%s: %s is a remote agent with its own prompt and tools, which a variant cannot change; remove the variants", s.File, agent.Provider.Name())
	}
	return nil
}
