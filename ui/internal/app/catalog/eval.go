package catalog

import (
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/ui/internal/app/traffic"
)

// EvalModel returns an open model as the lab and the eval command run it.
func EvalModel(name string, model provider.Provider) eval.Model {
	return eval.Model{Name: name, Provider: model, Remote: eval.IsRemote(traffic.Unwrap(model))}
}
