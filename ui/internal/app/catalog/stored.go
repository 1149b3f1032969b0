package catalog

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/provider/base/statefile"
	"github.com/triptych/triptych/provider/lesson"
)

// picks is what the model picker keeps between runs.
type picks struct {
	Last      *lastPick                 `json:"last,omitempty"`
	Endpoints map[string]pastedEndpoint `json:"endpoints,omitempty"` // by source
}

type lastPick struct {
	Choice
	Address string `json:"address,omitempty"` // of the settings' endpoint, if that was the source
}

type pastedEndpoint struct {
	Address string `json:"address"`
	Key     string `json:"key,omitempty"`
}

// PicksFile holds the pasted keys and addresses, and the last model picked.
func (c *Catalog) PicksFile() string { return c.cfg.Dirs.DataFile("models.json") }

// LessonsFile holds what endpoints have refused.
func (c *Catalog) LessonsFile() string { return c.cfg.Dirs.DataFile("lessons.json") }

func (c *Catalog) picks() statefile.File[picks] { return statefile.File[picks]{Path: c.PicksFile()} }

func (c *Catalog) read() picks {
	stored, err := c.picks().Read()
	if err != nil {
		c.warn(fmt.Errorf("pasted keys cannot be read: %w", err))
	}
	return stored
}

// PastedKeys returns the keys that were pasted in the picker.
func (c *Catalog) PastedKeys() (keys []string) {
	for _, pasted := range c.read().Endpoints {
		keys = append(keys, pasted.Key)
	}
	return keys
}

// Remember makes choice the model of later runs whose settings name none.
func (c *Catalog) Remember(choice Choice) error {
	last := &lastPick{Choice: choice}
	if choice.Source == "" {
		last.Address = c.address("")
	}
	if inFolder := filepath.Join(c.cfg.Dirs.Work, choice.Model); choice.Source == Local && !filepath.IsAbs(choice.Model) {
		if info, err := os.Stat(inFolder); err == nil && !info.IsDir() {
			last.Model = inFolder // the next run may be in another folder
		}
	}
	return c.picks().Update(func(stored *picks) { stored.Last = last })
}

// lessonLife lets a server that has been upgraded get another chance.
const lessonLife = 30 * 24 * time.Hour

type learned struct {
	Lessons []string  `json:"lessons"`
	At      time.Time `json:"at"`
}

func (l learned) stale() bool { return time.Since(l.At) > lessonLife }

// lessons is a provider.LessonStore on disk.
type lessons struct{ *Catalog }

func (l lessons) state() statefile.File[map[string]learned] {
	return statefile.File[map[string]learned]{Path: l.LessonsFile()}
}

func (l lessons) Recall(key string) []string {
	all, err := l.state().Read()
	if err != nil {
		l.warn(err)
	}
	if all[key].stale() {
		return nil
	}
	return all[key].Lessons
}

func (l lessons) Remember(key string, list []string) {
	err := l.state().Update(func(all *map[string]learned) {
		if *all == nil {
			*all = map[string]learned{}
		}
		maps.DeleteFunc(*all, func(_ string, old learned) bool { return old.stale() })
		(*all)[key] = learned{list, time.Now().UTC().Truncate(time.Second)}
	})
	if err != nil {
		l.warn(fmt.Errorf("cannot save the workaround for this endpoint: %w", err))
	}
}

// A Lesson is a change to requests that once cured a refusal.
type Lesson struct {
	Model  string // with its endpoint
	Change string // in words
	Until  time.Time
}

// Lessons lists those that are in force, by model.
func (c *Catalog) Lessons() (list []Lesson, err error) {
	all, err := lessons{c}.state().Read()
	for _, key := range slices.Sorted(maps.Keys(all)) {
		address, model, _ := strings.Cut(key, " ")
		for _, each := range all[key].Lessons {
			if change := lesson.Explain(each); change != "" && !all[key].stale() {
				list = append(list, Lesson{model + " at " + address, change, all[key].At.Add(lessonLife)})
			}
		}
	}
	return list, err
}

// ForgetLessons lets every endpoint be asked as if for the first time.
func (c *Catalog) ForgetLessons() error {
	return lessons{c}.state().Update(func(all *map[string]learned) { clear(*all) })
}
