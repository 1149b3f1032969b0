package trace

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// filteredBytes is how much of each of a row's texts a filter looks through.
const filteredBytes = 64 << 10

// A filter keeps the rows that hold all of its words, and have one of its
// servers and one of its statuses, each of which may be cut short.
type filter struct {
	words, servers, statuses []string
	found                    map[string]bool // the light rows whose whole entries hold the words
}

func parseFilter(text string) filter {
	f := filter{found: map[string]bool{}}
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		if server, ok := strings.CutPrefix(word, "server:"); ok {
			f.servers = append(f.servers, server)
		} else if status, ok := strings.CutPrefix(word, "status:"); ok {
			f.statuses = append(f.statuses, status)
		} else {
			f.words = append(f.words, word)
		}
	}
	return f
}

func (f filter) empty() bool { return len(f.words)+len(f.servers)+len(f.statuses) == 0 }

func (f filter) matches(r *row) bool {
	if f.empty() {
		return true
	}
	startsWithOne := func(value string, starts []string) bool {
		return len(starts) == 0 || !r.heads() && slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(value, start) })
	}
	if !startsWithOne(serverOf(r), f.servers) || !startsWithOne(string(r.status()), f.statuses) {
		return false
	}
	return f.found[r.ID] || f.holdsWords(r)
}

func (f filter) holdsWords(r *row) bool {
	texts := []string{r.Message.Content, r.Message.Reasoning, r.Error}
	if r.Tool != nil {
		texts = append(texts, r.Tool.Server+"/"+r.Tool.Name, r.Tool.Arguments)
	} else if r.Model != nil {
		texts = append(texts, name(r.Entry), r.Model.Name)
	}
	for _, word := range f.words {
		holds := func(text string) bool {
			return strings.Contains(strings.ToLower(text[:min(len(text), filteredBytes)]), word)
		}
		if !slices.ContainsFunc(texts, holds) {
			return false
		}
	}
	return true
}

// serverOf names who did a row's work, as a filter spells it.
func serverOf(r *row) string {
	if r.Tool == nil {
		return "model"
	}
	return strings.ToLower(strings.Join(strings.Fields(cmp.Or(r.Tool.Server, r.Tool.Location, "none")), "_"))
}

// refilter applies what the field holds.
func (p *Pane) refilter() {
	keep := p.kept()
	p.filter = parseFilter(p.query.Text())
	p.relist(keep)
	p.searchLight()
}

// narrow offers the servers and statuses that the rows have.
func (p *Pane) narrow() {
	counts := map[string]int{}
	for _, r := range p.rows {
		if !r.heads() {
			counts["server:"+serverOf(r)]++
			counts["status:"+string(r.Status)]++
		}
	}
	words := strings.Fields(p.query.Text())
	items := []dialog.Item{{Label: "every row"}}
	for _, term := range slices.Sorted(maps.Keys(counts)) {
		items = append(items, dialog.Item{ID: term, Label: term, Right: look.Plural(counts[term], "row"), Current: slices.Contains(words, term)})
	}
	dialog.OpenPicker(p.s, dialog.PickerSpec{Title: "Filter the trace", Items: items, Choose: func(item dialog.Item) {
		kind, _, _ := strings.Cut(item.ID, ":")
		words = slices.DeleteFunc(words, func(word string) bool { return item.ID == "" || strings.HasPrefix(word, kind+":") })
		if !item.Current {
			words = append(words, item.ID)
		}
		p.query.SetText(strings.Join(words, " "))
		p.refilter()
	}})
}
