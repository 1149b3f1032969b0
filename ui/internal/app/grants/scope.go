package grants

import (
	"fmt"
	"strings"

	"github.com/triptych/triptych/session"
)

// A Scope is a set of later calls that the user may allow along with one call.
type Scope struct {
	Label, Covers string
	// Widest marks the scope that covers every call of the tool for the longest.
	Widest bool

	grants []Grant
}

// scopes returns what is offered for a call, the shortest-lived first.
func (b *Book) scopes(call session.Approval) []Scope {
	tool := call.Tool
	always, inChat := grantFor(tool), grantFor(tool)
	inChat.OneChat = true
	unbounded := declared(tool).Unbounded
	anything := "any arguments"
	if declared(tool).Shell {
		anything = "every command, whatever it does"
	}
	scopes := []Scope{{Label: "this tool in this chat", Covers: anything + ", until you leave the chat", Widest: unbounded, grants: []Grant{inChat}}}
	if !unbounded {
		scopes = append(scopes, Scope{Label: "this tool always", Covers: "any arguments, until the tool or its server changes", Widest: true, grants: []Grant{always}})
	}
	if isReadOnly(tool) && !tool.Builtin {
		scope := Scope{Label: "this server's read-only tools"}
		var names []string
		for _, other := range b.Tools() {
			if other.Server == tool.Server && isReadOnly(other) {
				scope.grants, names = append(scope.grants, grantFor(other)), append(names, other.Name)
			}
		}
		scope.Covers = fmt.Sprintf("the tools that the server marks read-only, always: %s", strings.Join(names, ", "))
		scopes = append(scopes, scope)
	}
	// A launcher alone, such as "env", would be the start of any command.
	if words := commandOf(call); len(words) > 1 || len(words) == 1 && !isLauncher(words[0]) {
		grant := Grant{Server: tool.Server, Fingerprint: tool.Fingerprint, Prefix: prefixOf(words), Folder: b.Folder}
		scopes = append(scopes, Scope{
			Label: grant.String(), grants: []Grant{grant},
			Covers: "any further arguments and options too, always in this folder. A chain, pipe, redirection or substitution still asks",
		})
	}
	return scopes
}
