package mcpconn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/internal/wire"
	"github.com/triptych/triptych/provider/base/backoff"
)

const (
	maxPages     = 10_000
	maxListItems = 100_000
	// listGrace is how long the tools wait for slower resources and prompts.
	listGrace = time.Second
	// relistPause keeps a flood of change notices from becoming one of requests.
	relistPause = 200 * time.Millisecond
)

// begin lists what the server offers, makes the session the live one, and keeps
// the lists fresh from then on.
func (s *session) begin(ctx context.Context) error {
	c := s.conn
	c.updateIf(s.ctx, func(status *Status) {
		status.Transport, status.Protocol, status.Capabilities = s.transport, s.hello.Protocol, s.hello.Capabilities
		status.Implementation, status.Version, status.Instructions = s.hello.Name, s.hello.Version, s.hello.Instructions
		status.Listing = true
	})
	if s.hello.Modern() {
		s.work.Go(s.listen)
	} else {
		s.work.Go(s.restoreSettings)
	}
	listed := make(chan struct{})
	s.work.Go(func() {
		var lists sync.WaitGroup
		lists.Go(func() { _ = s.listResources(s.ctx) }) // a failure is in the warnings
		lists.Go(func() { _ = s.listPrompts(s.ctx) })
		lists.Wait()
		c.updateIf(s.ctx, func(status *Status) { status.Listing = false })
		close(listed)
		s.work.Go(func() { s.relist(s.staleResources, s.listResources) })
		s.relist(s.stalePrompts, s.listPrompts)
	})

	err := s.listTools(ctx)
	if err == nil && len(s.staleTools) > 0 { // some servers add tools on hearing what we can do
		<-s.staleTools
		err = s.listTools(ctx)
	}
	if err != nil {
		return err
	}
	select {
	case <-listed:
	case <-time.After(listGrace):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	s.work.Go(func() { s.relist(s.staleTools, s.listTools) })
	c.updateIf(s.ctx, func(status *Status) {
		status.State, status.Err, c.session, c.settled = StateReady, nil, s, true
		if !s.hello.Modern() {
			c.protocol = s.hello.Protocol
		}
	})
	return nil
}

func (s *session) relist(stale dirtyFlag, list func(context.Context) error) {
	for {
		select {
		case <-stale:
			_ = list(s.ctx) // a failure is in the warnings
		case <-s.ctx.Done():
			return
		}
		if backoff.Sleep(s.ctx, relistPause) != nil {
			return
		}
	}
}

func (s *session) listTools(ctx context.Context) error {
	defer s.toolsListed.signal()
	// A server that declares nothing at all has usually just forgotten to.
	var items []gjson.Result
	if s.hello.Can("tools") || !s.hello.Can("resources") && !s.hello.Can("prompts") {
		var err error
		if items, err = s.list(ctx, "tools/list", "tools"); err != nil {
			return err
		}
	}
	tools := s.parseTools(items)
	var change ToolChange
	s.conn.updateIf(s.ctx, func(status *Status) {
		if status.Tools == nil {
			status.Tools = tools
			return
		}
		if change = diffTools(status.Tools, tools); !change.Time.IsZero() {
			status.Change = change
		}
		// An unchanged list keeps its slice, by which callers know what they have cached.
		if !slices.EqualFunc(status.Tools, tools, func(a, b Tool) bool { return bytes.Equal(a.Raw, b.Raw) && a.Problem == b.Problem }) {
			status.Tools = tools
		}
	})
	for i, names := range [][]string{change.Added, change.Removed, change.Changed} {
		if len(names) > 0 {
			s.conn.note("tools " + []string{"added", "removed", "changed"}[i] + ": " + strings.Join(names, ", "))
		}
	}
	return nil
}

func (s *session) listResources(ctx context.Context) error {
	var items, patterns []gjson.Result
	var err, templateErr error
	if s.hello.Can("resources") {
		items, err = s.list(ctx, "resources/list", "resources")
		patterns, templateErr = s.list(ctx, "resources/templates/list", "resourceTemplates")
	}
	server := s.conn.server.Name
	resources := mapItems(items, func(v gjson.Result) Resource {
		return Resource{server, v.Get("uri").Str, v.Get("name").Str, v.Get("title").Str, v.Get("description").Str, v.Get("mimeType").Str, raw(v)}
	})
	templates := mapItems(patterns, func(v gjson.Result) Template {
		return Template{server, v.Get("uriTemplate").Str, v.Get("name").Str, v.Get("title").Str, v.Get("description").Str, v.Get("mimeType").Str, raw(v)}
	})
	s.conn.updateIf(s.ctx, func(status *Status) { status.Resources, status.Templates = resources, templates })
	return errors.Join(err, templateErr)
}

func (s *session) listPrompts(ctx context.Context) (err error) {
	var items []gjson.Result
	if s.hello.Can("prompts") {
		items, err = s.list(ctx, "prompts/list", "prompts")
	}
	prompts := mapItems(items, func(v gjson.Result) Prompt {
		arguments := mapItems(v.Get("arguments").Array(), func(a gjson.Result) PromptArgument {
			return PromptArgument{a.Get("name").Str, a.Get("description").Str, a.Get("required").Bool()}
		})
		return Prompt{s.conn.server.Name, v.Get("name").Str, v.Get("title").Str, v.Get("description").Str, arguments, raw(v)}
	})
	s.conn.updateIf(s.ctx, func(status *Status) { status.Prompts = prompts })
	return err
}

// list gathers a list's pages. What goes wrong becomes a warning, and also an
// error if there is nothing to show.
func (s *session) list(ctx context.Context, method, member string) ([]gjson.Result, error) {
	items, err := s.pages(ctx, method, member)
	if wire.CodeOf(err) == mcp.METHOD_NOT_FOUND && len(items) == 0 {
		err = nil
	}
	s.warn(method, err)
	if err != nil && (len(items) == 0 || s.link.Err() != nil) {
		return nil, fmt.Errorf("%s: %w", method, err)
	}
	return items, nil
}

// warn replaces the warning about a subject; a nil error removes it.
func (s *session) warn(subject string, err error) {
	if s.link.Err() != nil || err == nil && s.conn.Status().Failed[subject] == "" {
		return
	}
	s.conn.updateIf(s.ctx, func(status *Status) {
		failed := map[string]string{}
		maps.Copy(failed, status.Failed)
		status.Warnings = slices.DeleteFunc(slices.Clone(status.Warnings), func(warning string) bool { return warning == failed[subject] })
		if delete(failed, subject); err != nil {
			failed[subject] = subject + ": " + s.conn.options.Secrets.String(err.Error())
			status.Warnings = append(status.Warnings, failed[subject])
		}
		status.Failed = failed
	})
}

func (s *session) pages(ctx context.Context, method, member string) ([]gjson.Result, error) {
	var items []gjson.Result
	var params wire.Params
	cursors, seen, size := map[string]bool{}, map[string]bool{}, 0
	var ttlMs gjson.Result
	defer func() { s.setExpiry(member, ttlMs) }()
	for range maxPages {
		result, err := s.do(ctx, method, params)
		if err != nil {
			return items, err
		}
		page := gjson.ParseBytes(result)
		if err := checkComplete(page.Get("resultType")); err != nil && s.hello.Modern() {
			return items, err
		}
		if ttl := page.Get("ttlMs"); !ttlMs.Exists() || ttl.Num < ttlMs.Num {
			ttlMs = ttl
		}
		list := page.Get(member)
		if !list.IsArray() && list.Raw != "null" {
			return items, fmt.Errorf("the result has no %q array", member)
		}
		for _, item := range list.Array() {
			if !seen[item.Raw] { // pages overlap if the cursor is broken
				seen[item.Raw] = true
				items = append(items, item)
			}
		}
		cursor := page.Get("nextCursor")
		switch size += len(result); {
		// Older revisions end a list with an empty cursor, as does a newer server that repeats one.
		case cursor.Type == gjson.Null, cursor.String() == "" && (!s.hello.Modern() || cursors[cursor.Raw]):
			return items, nil
		case cursors[cursor.Raw]:
			return items, fmt.Errorf("the cursor %s came twice, so the list may be incomplete", cursor.Raw)
		case len(items) >= maxListItems || size > wire.MaxMessage:
			return items, fmt.Errorf("stopped after %d entries, at the size limit", len(items))
		}
		cursors[cursor.Raw] = true
		params = wire.Params{"cursor": raw(cursor)}
	}
	return items, fmt.Errorf("stopped after %d pages", maxPages)
}

func raw(v gjson.Result) json.RawMessage {
	if v.Type == gjson.Null {
		return nil
	}
	return json.RawMessage(v.Raw)
}

func mapItems[T any](items []gjson.Result, convert func(gjson.Result) T) []T {
	var out []T
	for _, item := range items {
		out = append(out, convert(item))
	}
	return out
}
