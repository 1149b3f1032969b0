package session

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider"
)

// An Instruction is a text that joins the system message, under the name of where it is from.
type Instruction struct {
	Source, Text string
	// Clipped says that only the two ends of the text fitted its share of the window.
	Clipped bool
}

func (i Instruction) section() string { return "# Instructions from " + i.Source + "\n\n" + i.Text }

// Tokens estimates what the instruction adds to each request.
func (i Instruction) Tokens() int { return textTokens(i.section()) }

// ServerInstruction returns what a server says of how to use it. The Text is empty if it says nothing.
func ServerInstruction(server mcpconn.Status) Instruction {
	return Instruction{Source: "the MCP server " + server.Name, Text: strings.TrimSpace(server.Instructions)}
}

// Servers share about an eighth of the window, and so do the skills that outlive a summary.
const (
	defaultInstructionBytes = 32_000 // with no window known
	maxInstructionBytes     = 64_000
)

// instructions returns what joins the plan's system message. Its order is the agent's and
// then the hub's, so that a request's start stays the same for prompt caches.
func (t *turn) instructions(ctx context.Context, p plan) []Instruction {
	muted := func(i Instruction) bool { return i.Text == "" || slices.Contains(t.agent.MutedSources, i.Source) }
	var servers []Instruction
	if t.agent.ServerInstructions && t.agent.Hub != nil {
		for _, server := range t.agent.Hub.Servers() {
			offered := func(tool mcpconn.Tool) bool { return tool.Server == server.Name && t.agent.Offers(tool) }
			if i := ServerInstruction(server); !muted(i) && slices.ContainsFunc(t.agent.catalog(), offered) {
				i.Text = t.agent.Secrets.String(i.Text)
				servers = append(servers, i)
			}
		}
	}
	room := min(cmp.Or(p.window*7/16, defaultInstructionBytes), maxInstructionBytes)
	return slices.Concat(slices.DeleteFunc(slices.Clone(t.agent.Instructions), muted), share(servers, room), share(t.summarisedSkills(ctx, p), room))
}

// share clips instructions to room bytes in all. What a short one leaves goes to the longer ones.
func share(all []Instruction, room int) []Instruction {
	const leastUseful = 80
	shortestFirst := make([]*Instruction, len(all))
	for n := range all {
		shortestFirst[n] = &all[n]
	}
	slices.SortStableFunc(shortestFirst, func(a, b *Instruction) int { return len(a.Text) - len(b.Text) })
	for n, i := range shortestFirst {
		limit := max(room/(len(all)-n)-len(Instruction{Source: i.Source}.section()), leastUseful)
		if i.Clipped = len(i.Text) > limit; i.Clipped {
			i.Text = clip(i.Text, limit)
		}
		if room -= len(i.section()); room < -leastUseful {
			i.Text = ""
		}
	}
	return slices.DeleteFunc(all, func(i Instruction) bool { return i.Text == "" })
}

func instructed(messages Messages, instructions []Instruction) Messages {
	if len(instructions) == 0 {
		return messages
	}
	if len(messages) == 0 || messages[0].Role != provider.RoleSystem {
		messages = slices.Insert(messages, 0, provider.Message{Role: provider.RoleSystem})
	}
	sections := []string{messages[0].Content}
	for _, i := range instructions {
		sections = append(sections, i.section())
	}
	messages[0].Content = strings.TrimLeft(strings.Join(sections, "\n\n"), "\n")
	return messages
}

// skillOf returns the name of the skill whose main text an entry's call asks for, or "".
func (t *turn) skillOf(e *Entry) string {
	call := e.Tool
	if e.Kind != KindResult || call.Name != manifest.Skill.Name || gjson.Get(call.Arguments, "file").Str != "" {
		return ""
	}
	if !slices.ContainsFunc(t.agent.catalog(), func(tool mcpconn.Tool) bool { return tool.Builtin && tool.Server == call.Server }) {
		return ""
	}
	return gjson.Get(call.Arguments, "name").Str
}

// loadedSkills returns, for each skill, the result that last gave the model its text.
// A call for a skill that the model still saw gave none.
func (t *turn) loadedSkills(path []*Entry) (loads []*Entry) {
	for i, e := range path {
		name := t.skillOf(e)
		if name == "" || e.Status != StatusDone {
			continue
		}
		if at := slices.IndexFunc(loads, func(load *Entry) bool { return t.skillOf(load) == name }); at < 0 {
			loads = append(loads, e)
		} else if !slices.Contains(viewOf(path[:i]).entries, loads[at]) {
			loads[at] = e
		}
	}
	return loads
}

// repeatsSkill reports whether a model's call asks for a skill that it still sees.
func (t *turn) repeatsSkill(call *Entry) bool {
	name := t.skillOf(call)
	if name == "" {
		return false
	}
	path := t.conv.heldPath()
	return slices.ContainsFunc(t.loadedSkills(path), func(load *Entry) bool {
		return t.skillOf(load) == name && slices.Contains(viewOf(path).entries, load)
	})
}

// summarisedSkills returns the skills that were loaded in turns that the model no longer sees.
func (t *turn) summarisedSkills(ctx context.Context, p plan) (skills []Instruction) {
	if p.view.summary == nil {
		return nil
	}
	for _, load := range t.loadedSkills(p.path) {
		if !slices.Contains(p.view.entries, load) {
			whole, _ := t.conv.load(ctx, *load) // What is missing says so in its text.
			skills = append(skills, Instruction{Source: "the skill " + t.skillOf(load), Text: whole.Message.Content})
		}
	}
	return skills
}
