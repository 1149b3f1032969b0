package servers

import (
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/screen/composer"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

const maxMentions = 50

// Mentions returns the resources and templates that "@" followed by prefix may mean.
func (p *Pane) Mentions(prefix string) (mentions []composer.Mention) {
	prefix = searchable(prefix)
	for _, s := range p.servers {
		for i := range s.resources {
			it := &s.resources[i]
			if len(mentions) == maxMentions {
				return mentions
			}
			if s.State == mcpconn.StateReady && (strings.Contains(it.searched, prefix) || strings.HasPrefix(searchable(s.label), prefix)) {
				mentions = append(mentions, composer.Mention{Label: it.label, Detail: s.label + ": " + it.detail, Pick: func() { p.attachResource(s.Name, it) }})
			}
		}
	}
	return mentions
}

func (p *Pane) attachResource(serverName string, it *item) {
	attach := func(uri string) { p.attachFetched(shell.Attachment{Label: uri}, p.fetchResource(serverName, uri)) }
	if it.template != nil {
		p.askURI(*it.template, attach)
	} else {
		attach(it.id)
	}
}
