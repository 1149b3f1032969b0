// Package batch runs rows through agents.
//
// A [Pipeline] is a list of blocks in sdg_hub's YAML form, each of which adds
// columns to every row: MCPAgentBlock runs the agent loop with one MCP server,
// AgentBlock calls a Langflow or LangGraph agent, and
// AgentResponseExtractorBlock flattens such an agent's replies. The manual's
// page reference/batch.md lists their keys.
//
// [Pipeline.Run] takes rows from memory. [Pipeline.RunFile] goes from file to
// file and can be resumed.
package batch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/base/textfile"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/provider/remote"
	"github.com/triptych/triptych/session/batch/internal/rowfile"
)

const (
	maxPipelineBytes = 1 << 20
	maxBlocks        = 100
)

// Options are what a pipeline takes from its surroundings. The zero value works.
type Options struct {
	// LookupEnv fills each ${NAME} and finds the key of a model that has none.
	// Pass os.LookupEnv for the process's environment; if it is nil, nothing is set.
	LookupEnv func(name string) (string, bool)

	// Log is given warnings, such as a failed row or tool call, one at a time.
	Log func(line string)

	// MCP holds the time limit and HTTP client for MCP servers.
	MCP mcpconn.Options

	// Deny lists the tools that no block may call, as in [session.Rules]. A block's server is named "mcp".
	Deny []string

	// OpenModel, if set, is called in place of [provider.New] for each block's
	// model. The Provider in its argument is what stands before the first slash of
	// the model's name, and may be one of your own. It returns nil if it has no such provider.
	OpenModel func(provider.Config) (provider.Provider, error)

	// Secrets are more values to keep out of rows, warnings and errors. The
	// pipeline's own keys and headers are added to them.
	Secrets *redact.Secrets
}

// A Pipeline is a checked list of blocks. It holds no connection between runs,
// and is safe for concurrent use.
type Pipeline struct {
	file    string // for errors; may be empty
	blocks  []*block
	opts    Options
	logging sync.Mutex
}

// Load reads and checks a pipeline file. It makes no request. Its errors are
// of type [*ConfigError], joined if there are several.
func Load(path string, opts Options) (*Pipeline, error) {
	text, err := textfile.Read(path, maxPipelineBytes)
	if err != nil {
		return nil, &ConfigError{Err: err}
	}
	return parse(path, text, opts)
}

// Parse is [Load] for a pipeline's text.
func Parse(text string, opts Options) (*Pipeline, error) {
	if len(text) > maxPipelineBytes {
		return nil, &ConfigError{Err: errors.New("the pipeline is larger than the limit of 1 MiB")}
	}
	return parse("", text, opts)
}

// A Block is one block of a pipeline, with the keys that a file would give it.
type Block struct {
	Type   string         `yaml:"block_type"`
	Config map[string]any `yaml:"block_config"`
}

// New is [Load] for blocks that are written in Go. Their values are taken as
// they are: no ${NAME} is filled.
func New(opts Options, blocks ...Block) (*Pipeline, error) {
	var root yaml.Node
	if err := root.Encode(blocks); err != nil {
		return nil, &ConfigError{Err: err}
	}
	return build(&document{literal: true}, &root, opts)
}

func parse(file, text string, opts Options) (*Pipeline, error) {
	doc := &document{file: file}
	root, err := doc.decode(text)
	if err != nil {
		return nil, err
	}
	return build(doc, root, opts)
}

// blockTypes reads each type of block from its keys.
func blockTypes() map[string]func(*section, *block, Options) {
	return map[string]func(*section, *block, Options){
		"MCPAgentBlock":               readMCPAgentBlock,
		"AgentBlock":                  readAgentBlock,
		"AgentResponseExtractorBlock": readExtractorBlock,
	}
}

func build(doc *document, root *yaml.Node, opts Options) (*Pipeline, error) {
	if opts.LookupEnv == nil {
		opts.LookupEnv = func(string) (string, bool) { return "", false }
	}
	if opts.Secrets == nil {
		opts.Secrets = new(redact.Secrets)
	}
	doc.lookup, doc.secrets, doc.writers = opts.LookupEnv, opts.Secrets, map[string]remote.Framework{}
	p := &Pipeline{file: doc.file, opts: opts}
	for i, node := range doc.blockList(root) {
		p.readBlock(doc.section(node, fmt.Sprintf("#%d", i+1)))
	}
	if err := doc.err(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Pipeline) readBlock(entry *section) {
	entry.require("block_type", "block_config")
	kind, config := entry.text("block_type"), entry.child("block_config")
	b := &block{name: config.text("block_name")}
	if b.name != "" {
		for _, early := range entry.doc.problems {
			if early.Block == entry.block {
				early.Block = b.name
			}
		}
		entry.block, config.block = b.name, b.name
	}
	entry.refuseUnread()

	types := blockTypes()
	read, known := types[kind]
	if names := slices.Sorted(maps.Keys(types)); !known && kind != "" {
		entry.fail("block_type", "%q is not a known type (they are %s)%s", kind, strings.Join(names, ", "), suggest.Hint(kind, names))
	}
	if !known || config.absent {
		return
	}
	config.require("block_name")
	if slices.ContainsFunc(p.blocks, func(other *block) bool { return other.name == b.name && b.name != "" }) {
		config.fail("block_name", "an earlier block has this name; each needs its own")
	}
	read(config, b, p.opts)
	config.refuseUnread()
	b.errorColumn = config.column("block_name", b.name+"_error", rowfile.TextType)
	p.blocks = append(p.blocks, b)
}

// checkColumns follows the input's columns through the blocks: each must find
// those that it reads, and replace none.
func (p *Pipeline) checkColumns(columns []string) error {
	var problems []error
	for _, b := range p.blocks {
		for _, read := range b.reads {
			alike := slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return !strings.EqualFold(name, read.Name) })
			switch {
			case slices.Contains(alike, read.Name):
			case len(alike) == 1:
				p.logf("%s: reading the column %q for %q", b.name, alike[0], read.Name)
			default:
				problems = append(problems, p.columnError(b, read, "there is no column %q (there are: %s)%s",
					read.Name, rowfile.Listed(columns), suggest.Hint(read.Name, columns)))
			}
		}
		for _, added := range append(slices.Clip(b.adds), b.errorColumn) {
			if slices.Contains(columns, added.Name) {
				problems = append(problems, p.columnTaken(b, added))
			}
			columns = append(slices.Clip(columns), added.Name)
		}
	}
	return errors.Join(problems...)
}

func (p *Pipeline) columnTaken(b *block, c column) error {
	return p.columnError(b, c, "the rows already have a column %q, and a block cannot replace a column; pick another name", c.Name)
}

func (p *Pipeline) columnError(b *block, c column, format string, args ...any) error {
	return &ConfigError{File: p.file, Line: c.line, Block: b.name, Key: c.key, Err: fmt.Errorf(format, args...)}
}

func (p *Pipeline) logf(format string, args ...any) {
	if p.opts.Log == nil {
		return
	}
	p.logging.Lock()
	defer p.logging.Unlock()
	p.opts.Log(p.opts.Secrets.String(fmt.Sprintf(format, args...)))
}
