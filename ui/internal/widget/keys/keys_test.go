package keys

import (
	"slices"
	"strings"
	"testing"
)

func TestTheShippedTableIsSound(t *testing.T) {
	m := Default()
	seen := map[Action]bool{}
	for _, binding := range m.All() {
		if seen[binding.Action] || binding.Help == "" || !strings.HasPrefix(string(binding.Action), string(binding.Scope)+".") {
			t.Errorf("%s is listed twice, has no help or is not named after its scope", binding.Action)
		}
		seen[binding.Action] = true
		for _, key := range binding.Keys {
			if spelt, err := m.spell(key, binding.Scope); err != nil || spelt != key {
				t.Errorf("%s: %q is spelt %q, %v", binding.Action, key, spelt, err)
			} else if got := m.Action(binding.Scope, Press(key)); got != binding.Action {
				t.Errorf("%s does %s, not %s", key, got, binding.Action)
			}
		}
	}
}

func TestRebinding(t *testing.T) {
	m, err := New(map[string][]string{
		"servers.add": {"r"}, "servers.restart": {"A", "Control-R"}, "servers.remove": {}, "list.down": {"down", "ctrl+e"},
	})
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]Action{"r": ServersAdd, "A": ServersRestart, "ctrl+r": ServersRestart, "a": "", "d": "", "ctrl+e": Down, "j": ""} {
		if got := m.Action(Servers, Press(key)); got != want {
			t.Errorf("%s does %q, want %q", key, got, want)
		}
	}
	if m.Label(ServersRestart) != "A" || Default().Label(ServersRestart) != "r" {
		t.Error("hints should follow the new table, and the default one should stay")
	}
}

func TestFaultsInBindingsAreNamed(t *testing.T) {
	for _, c := range []struct{ action, key, want string }{
		{"servers.add", "r", "r is bound to both servers.add and servers.restart"},
		{"servers.add", "j", "servers.add and list.down"},
		{"list.down", "a", "list.down and servers.add"},
		{"servers.add", "ctrl+p", "servers.add and global.palette"},
		{"form.raw", "ctrl+c", "form.raw and global.interrupt"},
		{"form.raw", "ctrl+g", "form.raw and editor.external"},
		{"input.send", "s", "could no longer be typed"},
		{"servers.ad", "x", "servers.add"},
		{"servers.add", "ctrl+entr", "enter"},
		{"servers.add", "", "is no key"},
	} {
		m, err := New(map[string][]string{c.action: {c.key}})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s = %q: %v, want %q", c.action, c.key, err, c.want)
		}
		if !slices.Equal(m.Binding(Action(c.action)).Keys, Default().Binding(Action(c.action)).Keys) {
			t.Errorf("%s: a refused table is in use", c.action)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"G", "ctrl++", "Shift-Tab", "alt+.", "-", "f12", "é", "shift+a", "space"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		key, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(nameOf(key)); err != nil || nameOf(again) != nameOf(key) {
			t.Fatalf("%q is spelt %q, which reads as %q, %v", text, nameOf(key), nameOf(again), err)
		}
	})
}

func TestANewDefaultYieldsToTheUsersKey(t *testing.T) {
	m, err := New(map[string][]string{string(Zoom): {"alt+a"}, string(InputEditor): {"alt+q", "f6"}})
	if err != nil || m.Action(Global, Press("alt+a")) != Zoom || m.Label(AnswerNow) != "f7" || m.Label(InputHold) != "" {
		t.Errorf("%v; answer now is on %q", err, m.Label(AnswerNow))
	}
}
