// Package manifest declares each tool that triptych ships, once. The tools' code,
// the approval rules and the terminal all read it, even for a tool that is off. It is no API.
package manifest

import "slices"

// Approval says which calls of a tool must be approved.
type Approval int

// The approval rules. The zero value is the safe one.
const (
	Always     Approval = iota
	ForSecrets          // only a call that names a file like .env or a key
	NeverNeeded
)

// A Tool is what must be known of a built-in tool without running it.
type Tool struct {
	Name string
	// Flag switches the tool on. It is empty for one that needs no flag.
	Flag     string
	Approval Approval
	// Unbounded marks a tool that can reach so much that no grant for all of its calls is stored.
	Unbounded bool
	// Subject names the argument that stands for a whole call on one line.
	Subject string
	// Shell says that the subject is a shell command, so a grant may cover those that begin alike.
	Shell bool
}

// NativeServer is the name of the server that has the tools for this machine.
const NativeServer = "builtin"

// The built-in tools.
var (
	Readfile = declare(Tool{Name: "readfile", Approval: ForSecrets, Unbounded: true})
	Webfetch = declare(Tool{Name: "webfetch", Subject: "url"})
	Bash     = declare(Tool{Name: "bash", Flag: "--bash-enabled", Unbounded: true, Subject: "command", Shell: true})

	MemoryAdd       = declare(Tool{Name: "memory.add", Flag: "--memory", Approval: NeverNeeded})
	MemorySearch    = declare(Tool{Name: "memory.search", Flag: "--memory", Approval: NeverNeeded})
	KnowledgeSearch = declare(Tool{Name: "knowledge.search", Flag: "--knowledge", Approval: NeverNeeded})
	KnowledgeQuery  = declare(Tool{Name: "knowledge.query", Flag: "--knowledge", Approval: NeverNeeded})
	DataQuery       = declare(Tool{Name: "data.query", Flag: "--data", Approval: NeverNeeded})
	DataSearch      = declare(Tool{Name: "data.search", Flag: "--data", Approval: NeverNeeded})

	Skill = declare(Tool{Name: "skill", Approval: NeverNeeded})

	// The loop offers these by itself when it needs them.
	ToolSearch = declare(Tool{Name: "tool_search", Approval: NeverNeeded})
	ReadResult = declare(Tool{Name: "read_result", Approval: NeverNeeded})
)

var declared []Tool

func declare(tool Tool) Tool {
	declared = append(declared, tool)
	return tool
}

// Find returns the built-in tool of that name. Any server may use the name too,
// so check that a tool is built in before trusting what this says of it.
func Find(name string) (Tool, bool) {
	at := slices.IndexFunc(declared, func(tool Tool) bool { return tool.Name == name })
	if at < 0 {
		return Tool{}, false
	}
	return declared[at], true
}
