package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/mcpconn/builtin/skills"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/screen/composer"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// skills is /skills. It searches the folders again, so that a skill can be tried as it is written.
func (c *Set) skills(args string) {
	if c.Skills == nil {
		c.Shell.Say("Skills are off, since --skills is none")
		return
	}
	hub := c.Runner.Agent().Hub
	c.Shell.Go(func(ctx context.Context) func() {
		c.Skills.Forget()
		c.Skills.Offer(ctx, hub, "", nil)
		name, message := firstWord(args)
		skill, found := c.Skills.Find(name)
		switch {
		case name == "":
			return c.pickSkill
		case !found || !skill.ForUser:
			return func() {
				c.refuse("/skills "+args, fmt.Errorf("you have no skill %q to load; /skills lists them", name))
			}
		}
		return func() { c.loadSkill(skill, message) }
	})
}

// pickSkill lists the skills and then their problems. Choosing a skill puts its command in the input.
func (c *Set) pickSkill() {
	found, l := c.Skills.Found(), c.Shell.Look
	var items []dialog.Item
	for _, skill := range found.Skills {
		item := dialog.Item{ID: skill.Name, Label: skill.Name, Detail: skill.Description, Right: skill.Server}
		if !skill.ForUser {
			item.Right = "model only"
		} else if !skill.ForModel {
			item.Right = "you only"
		}
		items = append(items, item)
	}
	for _, problem := range found.Problems {
		items = append(items, dialog.Item{ID: problem, Label: l.Glyph.Failed + " problem", Detail: problem})
	}
	if len(items) == 0 {
		const none = "There are none. A skill is a folder with a SKILL.md, in ~/.agents/skills or ~/.claude/skills. /trust adds this folder's."
		openPage(c.Shell, "Skills", func(width int) []string { return dialog.Paragraph(l.Text, none, width) })
		return
	}
	dialog.OpenPicker(c.Shell, dialog.PickerSpec{
		Title: "Skills", Verb: "use", Items: items,
		Preview: func(item dialog.Item, width, _ int) []string {
			skill, isSkill := c.Skills.Find(item.ID)
			if !isSkill {
				return dialog.Paragraph(l.Error, item.Detail, width)
			}
			return slices.Concat(
				dialog.Paragraph(l.Bold, c.commandFor(skill)+skill.Usage, width),
				dialog.Paragraph(l.Dim, userpath.Abbreviate(skill.Place), width),
				dialog.Paragraph(l.Text, skill.Description, width))
		},
		Choose: func(item dialog.Item) {
			if skill, isSkill := c.Skills.Find(item.ID); isSkill && skill.ForUser {
				c.Refill(c.commandFor(skill))
			} else if isSkill {
				c.Shell.Say("Only the model may load " + skill.Name)
			}
		},
	})
}

// commandFor returns what the user types to load a skill, up to the message.
func (c *Set) commandFor(skill skills.Skill) string {
	switch {
	case !skill.ForUser:
		return ""
	case hasCommand(c.own(), skill.Name):
		return "/skills " + skill.Name + " "
	}
	return "/" + skill.Name + " "
}

func hasCommand(commands []shell.Command, name string) bool {
	return slices.ContainsFunc(commands, func(command shell.Command) bool { return strings.EqualFold(command.Name, name) })
}

// skillCommands returns /NAME for each skill that the user may load, unless a command has that name.
func (c *Set) skillCommands(taken []shell.Command) (commands []shell.Command) {
	if c.Skills == nil {
		return nil
	}
	for _, skill := range c.Skills.Found().Skills {
		if skill.ForUser && !hasCommand(taken, skill.Name) {
			commands = append(commands, shell.Command{
				Name: skill.Name, Usage: cmp.Or(skill.Usage, "[MESSAGE]"), Help: "Skill: " + skill.Description,
				Run: func(message string) { c.loadSkill(skill, message) },
			})
		}
	}
	return commands
}

// loadSkill calls the tool by hand, and sends what it gives with the message. With no message it waits in the input.
func (c *Set) loadSkill(skill skills.Skill, message string) {
	failed := func(err error) { c.refuse(c.commandFor(skill)+message, err) }
	c.Runner.Call(c.Skills.Name()+"/"+manifest.Skill.Name, fmt.Appendf(nil, `{"name":%s}`, jsontext.Quote(skill.Name)), func(e session.Entry) {
		loaded := shell.Attachment{Label: "skill " + skill.Name, Text: skill.Fill(e.Message.Content, message)}
		switch {
		case e.Status != session.StatusDone:
			failed(fmt.Errorf("the skill %s was not loaded", skill.Name))
		case message == "":
			c.Runner.Attach(loaded)
		default:
			c.Runner.Hold(composer.Draft{Text: message, Attachments: []shell.Attachment{loaded}})
		}
	}, failed)
}
