package skills

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"unicode"
)

const (
	heading    = "Load a skill's instructions before doing a task that it fits."
	properties = `{"type":"object","properties":{"name":{"type":"string"},"file":{"type":"string","description":"One of the skill's other files, to read that instead"}`
	listSchema = properties + `},"required":["name"]}`
	findSchema = properties + `,"query":{"type":"string","description":"Keywords, with no name, to find skills"}}}`

	// The list takes about an eighth of the window. A short one fits any, so the endpoint need not be asked.
	shortListBytes   = 1000
	defaultListBytes = 32_000
	mostMatches      = 8
	// leastUseful is the shortest start of a description that still says what a skill is for.
	leastUseful = 100
)

func forModel(all []Skill) []Skill {
	return slices.DeleteFunc(slices.Clone(all), func(s Skill) bool { return !s.ForModel })
}

func lines(skills []Skill) string {
	var text strings.Builder
	for _, skill := range skills {
		text.WriteString("\n- " + skill.Name + ": " + skill.Description)
	}
	return text.String()
}

// abridged lists every skill in room bytes by cutting the longest descriptions, or returns "" if too little of them would be left.
func abridged(skills []Skill, room int) string {
	cutTo := func(most int) string {
		cut := slices.Clone(skills)
		for i, skill := range cut {
			if len(skill.Description) > most {
				cut[i].Description = strings.ToValidUTF8(skill.Description[:most], "") + "…"
			}
		}
		return lines(cut)
	}
	if most := sort.Search(room, func(most int) bool { return len(cutTo(most)) > room }) - 1; most >= leastUseful {
		return cutTo(most)
	}
	return ""
}

// catalogue describes the tool: with every skill if they can be made to fit, and else with those that match the prompt and a way to find more.
// The whole list is better even when it is cut, since it stays the same from turn to turn, and so in a prompt cache.
func catalogue(all []Skill, prompt string, window func() int) (description, schema string) {
	skills := forModel(all)
	whole, room := lines(skills), shortListBytes
	if len(whole) > room {
		room = cmp.Or(window()*7/16, defaultListBytes)
	}
	if len(whole) > room {
		whole = abridged(skills, room)
	}
	switch {
	case len(all) == 0:
		return "", ""
	case len(skills) == 0:
		return "Read a file of a skill that the user has loaded.", listSchema
	case whole != "":
		return heading + " The skills:" + whole, listSchema
	}
	matches := rank(skills, prompt)
	for len(lines(matches)) > room {
		matches = matches[:len(matches)-1]
	}
	description = fmt.Sprintf("%s There are %d skills; a query finds them.", heading, len(skills))
	if len(matches) > 0 {
		description += " These may fit:" + lines(matches)
	}
	return description, findSchema
}

func search(all []Skill, query string) string {
	skills := forModel(all)
	matches := rank(skills, query)
	if len(matches) == 0 && len(skills) <= mostMatches { // A small model that guessed a name gets it right from the list.
		matches = skills
	}
	if len(matches) > 0 {
		return "Load one of these by its name:" + lines(matches)
	}
	return "No skill matches those words."
}

// stems returns a text's words, both whole and cut short, so that another ending matches, and the same one matches better.
func stems(text string) map[string]bool {
	const stemLength = 6
	set := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		runes := []rune(strings.TrimSuffix(word, "s"))
		set[string(runes)], set[string(runes[:min(len(runes), stemLength)])+"-"] = true, true
	}
	return set
}

// rank returns the best matches, where a rare word counts for more than a common one.
func rank(skills []Skill, query string) []Skill {
	const longestQuery = 4000
	wanted, holders := stems(query[:min(len(query), longestQuery)]), map[string][]int{}
	for i, skill := range skills {
		for stem := range stems(skill.Name + " " + skill.Description) {
			if wanted[stem] {
				holders[stem] = append(holders[stem], i)
			}
		}
	}
	scores, best := map[string]int{}, 0 // Whole numbers add up the same in any order.
	for _, holding := range holders {
		for _, i := range holding {
			scores[skills[i].Name] += int(1000 * math.Log(1+float64(len(skills))/float64(len(holding))))
			best = max(best, scores[skills[i].Name])
		}
	}
	matches := slices.DeleteFunc(slices.Clone(skills), func(s Skill) bool { return scores[s.Name] <= best/3 })
	slices.SortStableFunc(matches, func(a, b Skill) int { return scores[b.Name] - scores[a.Name] })
	return matches[:min(len(matches), mostMatches)]
}
