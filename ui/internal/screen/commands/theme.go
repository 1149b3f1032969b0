package commands

import (
	"context"
	"fmt"

	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
)

func (c *Set) theme(name string) {
	c.Shell.Go(func(context.Context) func() {
		all, loadErr := c.LoadThemes()
		return func() {
			if loadErr != nil {
				c.Runner.Note(loadErr.Error())
			}
			if name == "" {
				c.pickTheme(all)
			} else if theme, err := themes.Find(all, name); err != nil {
				c.refuse("/theme "+name, err)
			} else {
				c.keepTheme(theme)
			}
		}
	})
}

// pickTheme shows each theme on the whole screen as the selection reaches it.
func (c *Set) pickTheme(all []themes.Theme) {
	l := c.Shell.Look
	before, byName := l.Theme(), map[string]themes.Theme{}
	var items []dialog.Item
	for _, theme := range all {
		byName[theme.Name] = theme
		items = append(items, dialog.Item{ID: theme.Name, Label: theme.Name, Detail: theme.Description, Current: theme.Name == before.Name})
	}
	dialog.OpenPicker(c.Shell, dialog.PickerSpec{
		Title: "Theme", Items: items,
		Highlight: func(item dialog.Item) { l.Set(byName[item.ID]) },
		Choose:    func(item dialog.Item) { c.keepTheme(byName[item.ID]) },
		Cancel:    func() { l.Set(before) },
	})
}

func (c *Set) keepTheme(theme themes.Theme) {
	c.Shell.Look.Set(theme)
	c.ThemeChosen = true
	c.Shell.Go(func(context.Context) func() {
		if err := c.SaveTheme(theme.Name); err != nil {
			return func() { c.Shell.Warn(fmt.Errorf("the theme is not saved: %w", err)) }
		}
		return func() { c.Shell.Say("The theme is " + theme.Name + " from now on") }
	})
}

func completeTheme(args string) []string {
	var names []string
	for _, theme := range themes.Builtin() {
		names = append(names, theme.Name)
	}
	return containing(args, names)
}
