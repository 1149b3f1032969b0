package keys

import (
	"testing"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
)

func TestCtrlKeysWorkInOtherLayouts(t *testing.T) {
	for _, layout := range layouts {
		if utf8.RuneCountInString(layout[1]) != len(layout[0]) {
			t.Errorf("%s does not line up with %s", layout[1], layout[0])
		}
	}
	m := Default()
	for _, letter := range "сψבؤㅊ" {
		if got := m.Action(Global, tea.KeyPressMsg{Code: letter, Mod: tea.ModCtrl}); got != Interrupt {
			t.Errorf("ctrl+%c does %q", letter, got)
		}
	}
	if got := m.Action(Global, tea.KeyPressMsg{Code: 'с', BaseCode: 'p', Mod: tea.ModCtrl}); got != Palette {
		t.Errorf("the terminal's word was not taken: %q", got)
	}
	if got := m.Action(Confirm, tea.KeyPressMsg{Code: 'н', Text: "н"}); got != "" {
		t.Errorf("a typed letter does %q", got)
	}
}
