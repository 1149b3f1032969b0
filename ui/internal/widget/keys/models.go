package keys

// Models is the picker of models.
const Models Scope = "models"

// The model picker's actions.
const (
	ModelsEffort  Action = "models.effort"
	ModelsRefresh Action = "models.refresh"
)

func modelsKeys() []Section {
	return []Section{{Scope: Models, Title: "Model picker", Inherits: Picker, Typing: true, Dialog: true, Bindings: []Binding{
		bind(ModelsEffort, "Change the reasoning effort", "effort", "ctrl+t"),
		bind(ModelsRefresh, "Fetch the lists again", "refresh", "ctrl+r"),
	}}}
}
