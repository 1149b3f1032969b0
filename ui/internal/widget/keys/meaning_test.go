package keys

import (
	"slices"
	"strings"
	"testing"
)

// synonyms are the names that different scopes have for one deed.
var synonyms = [][]string{
	{"open", "open_image", "send", "choose", "accept", "answer", "enter", "submit"},
	{"next", "next_pane", "next_tab", "next_server", "next_branch", "down", "later"},
	{"previous", "previous_pane", "previous_tab", "previous_branch", "up", "earlier"},
	{"page_up", "scroll_up"}, {"page_down", "scroll_down"},
	{"again", "retry", "rerun", "restart"},
	{"find", "filter", "search"},
	{"copy", "copy_code", "copy_command", "copy_diff"},
	{"edit", "change"}, {"editor", "external"}, {"inspect", "details"}, {"toggle", "mark"},
	{"keep", "keep_case"}, {"stop", "cancel"}, {"zoom", "expand"}, {"unset", "delete", "toggle_all"},
}

// exceptions may give a key a second meaning. The first release has these keys, so they cannot move.
var exceptions = map[string][]Action{
	"a question's keys are its answers, and it shows them": {
		ApprovalOnce, ApprovalAlways, ApprovalRefuse, ConfirmYes, ConfirmNo, LinkAccept, LinkDecline, ElicitationDecline,
		StepNext, StepRun, StepStop,
	},
	"where text is typed, few keys are free": {
		InputComplete, FormRaw, FormComplete, FormMessage, EditorUndo, ChatsRename, ModelsEffort, ModelsRefresh, ToolsToggle, ToolsSpan,
	},
	"the key is the first letter of the deed":       {ServersAdd, ServersCall, ToolCall, ServersWire, ServerWire, WireClear, WireQuiet},
	"pagers and pickers have these keys everywhere": {PageDown, PickerUp},
}

func deed(action Action) string {
	_, name, _ := strings.Cut(string(action), ".")
	for _, names := range synonyms {
		if slices.Contains(names, name) {
			return names[0]
		}
	}
	return name
}

func TestAKeyMeansTheSameEverywhere(t *testing.T) {
	m := Default()
	byKey := map[string][]Action{}
	for _, binding := range m.All() {
		for _, key := range binding.Keys {
			byKey[key] = append(byKey[key], binding.Action)
		}
	}
	excepted := map[Action]bool{}
	for reason, actions := range exceptions {
		for _, action := range actions {
			excepted[action] = true
			differs := func(other Action) bool { return deed(other) != deed(action) }
			if !slices.ContainsFunc(m.Binding(action).Keys, func(key string) bool { return slices.ContainsFunc(byKey[key], differs) }) {
				t.Errorf("%s no longer needs its exception (%s)", action, reason)
			}
		}
	}
	for key, actions := range byKey {
		actions = slices.DeleteFunc(actions, func(action Action) bool { return excepted[action] })
		if slices.ContainsFunc(actions, func(action Action) bool { return deed(action) != deed(actions[0]) }) {
			t.Errorf("%s has more than one meaning: %s", key, actions)
		}
	}
}

func TestTheSameDeedHasTheSameKeyInEachView(t *testing.T) {
	m := Default()
	for _, alike := range [][]Action{
		{TraceSample, StorySample},
		{TraceCheck, StoryCheck, ResultCheck},
		{TraceCommand, StoryCommand, ResultCommand},
		{TraceKeep, StoryKeep, SamplesKeep},
		{ConversationEdit, TraceEdit, StoryEdit, SamplesChange, ServersEdit, ResultEdit, ApprovalEdit},
		{ConversationRetry, TraceRerun, StoryRerun, SamplesAgain, SavedAgain, ServersRestart, ServerRestart, ResultAgain},
		{ConversationCopy, TraceCopy, SamplesCopy, ServersCopy, WireCopy, ViewerCopy},
		{ConversationAttach, TraceAttach, StoryAttach, ResultAttach},
		{ConversationRaw, ApprovalRaw},
		{ServersToggle, SamplesMark},
		{ServersWatch, SavedWatch},
		{ServersLogin, ServerLogin},
		{SamplesBackground, SidesBackground, SavedBackground},
	} {
		for _, action := range alike[1:] {
			if m.Label(action) != m.Label(alike[0]) {
				t.Errorf("%s is on %q, but %s on %q", action, m.Label(action), alike[0], m.Label(alike[0]))
			}
		}
	}
}
