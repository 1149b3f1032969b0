package servers

import (
	"slices"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
)

// offered is which tools the chat's model gets, and what they cost.
type offered struct {
	agent  session.Agent // only its choice of tools
	hidden map[string]bool
	tokens map[string]int // by server; nil when the servers have changed
}

// update reports whether anything has changed since it last ran.
func (o *offered) update(agent session.Agent, servers []*server) bool {
	if o.tokens != nil && slices.Equal(agent.Hidden, o.agent.Hidden) &&
		slices.Equal(agent.Tools, o.agent.Tools) && (agent.Tools == nil) == (o.agent.Tools == nil) {
		return false
	}
	*o = offered{agent: session.Agent{Tools: agent.Tools, Hidden: agent.Hidden}, hidden: map[string]bool{}, tokens: map[string]int{}}
	for _, name := range agent.Hidden {
		o.hidden[name] = true
	}
	for _, s := range servers {
		for i := range s.tools {
			if o.has(s.tools[i].tool) {
				o.tokens[s.Name] += s.tools[i].tokens
			}
		}
	}
	return true
}

// has is Agent.Offers without its search through the hidden tools.
func (o *offered) has(tool *mcpconn.Tool) bool {
	return tool.Problem == "" && !o.hidden[tool.FullName()] && session.Agent{Tools: o.agent.Tools}.Offers(*tool)
}

// toggleTool switches one tool for the chat, and leaves every other as it is.
func (p *Pane) toggleTool(tool *mcpconn.Tool) (on bool) {
	agent, name := p.s.Chat.Agent(), tool.FullName()
	if on = !agent.Offers(*tool); on {
		agent.Hidden = slices.DeleteFunc(slices.Clone(agent.Hidden), func(hidden string) bool { return hidden == name })
		if !agent.Offers(*tool) {
			agent.Tools = append(slices.Clip(agent.Tools), name)
		}
	} else {
		agent.Hidden = append(slices.Clip(agent.Hidden), name)
	}
	p.s.Chat.SetAgent(agent)
	return on
}
