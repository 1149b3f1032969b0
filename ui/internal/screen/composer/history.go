package composer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/triptych/triptych/provider/base/privatefile"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

const (
	maxPrompts      = 1000
	maxStoredPrompt = 64 << 10 // a longer one is recalled in this run only
	maxHistoryBytes = 2 << 20  // read from the file's end
	historyVersion  = 1
)

// history is the earlier prompts. The file has its version, then a JSON string a line,
// and is appended to, so that programs that run side by side lose none of each other's.
type history struct {
	s       *shell.Shell
	prompts []string // oldest first
	back    int      // how many prompts back the input is; 0 is the draft
	draft   string
	warned  bool
	loading bool
	loaded  func() // is called once the stored prompts are here

	path    string
	redact  func(string) string
	mu      sync.Mutex // guards unsaved
	unsaved []string
	file    sync.Mutex
}

func openHistory(s *shell.Shell, path string, redact func(string) string) *history {
	h := &history{s: s, path: path, redact: redact, loaded: func() {}}
	if path == "" {
		return h
	}
	h.loading = true
	s.Go(func(context.Context) func() {
		stored, err := h.load()
		return func() {
			h.prompts, h.loading = slices.Compact(append(stored, h.prompts...)), false
			h.loaded()
			h.warn(err)
		}
	})
	return h
}

func (h *history) warn(err error) {
	if err != nil && !h.warned {
		h.warned = true
		h.s.Warn(fmt.Errorf("earlier prompts are not being kept: %w", err))
	}
}

func (h *history) add(prompt string) {
	h.leave()
	if n := len(h.prompts); prompt == "" || prompt == "exit" || prompt == "/exit" || n > 0 && h.prompts[n-1] == prompt {
		return
	}
	h.prompts = append(h.prompts[max(len(h.prompts)+1-maxPrompts, 0):], prompt)
	if h.path == "" || len(prompt) > maxStoredPrompt {
		return
	}
	if h.redact != nil {
		prompt = h.redact(prompt)
	}
	h.mu.Lock()
	h.unsaved = append(h.unsaved, prompt)
	h.mu.Unlock()
	h.s.Go(func(context.Context) func() {
		if err := h.save(); err != nil {
			return func() { h.warn(err) }
		}
		return nil
	})
}

func (h *history) leave() { h.back, h.draft = 0, "" }

// recall steps from the prompt in the input to an earlier (-1) or later (1) one.
// Past the latest comes what was being typed.
func (h *history) recall(step int, current string) (prompt string, ok bool) {
	back := h.back - step
	if back < 0 || back > len(h.prompts) {
		return "", false
	}
	if h.back == 0 {
		h.draft = current
	}
	if h.back = back; back == 0 {
		return h.draft, true
	}
	return h.prompts[len(h.prompts)-back], true
}

func (h *history) search(choose func(prompt string)) {
	const searchedBytes = 2000
	var items []dialog.Item
	prompts, seen := h.prompts, map[string]bool{}
	for i, prompt := range slices.Backward(prompts) {
		if !seen[prompt] {
			seen[prompt] = true
			item := dialog.Item{ID: strconv.Itoa(i), Label: termtext.OneLine(prompt, searchedBytes)}
			if breaks := strings.Count(prompt, "\n"); breaks > 0 {
				item.Right = look.Plural(breaks+1, "line")
			}
			items = append(items, item)
		}
	}
	dialog.OpenPicker(h.s, dialog.PickerSpec{
		Title: "Earlier prompts", Items: items, Empty: "Prompts that you send will be listed here.",
		Choose: func(item dialog.Item) {
			i, _ := strconv.Atoi(item.ID)
			choose(prompts[i])
		},
	})
}

// load reads the file's end, and drops the rest once that is the larger part.
func (h *history) load() ([]string, error) {
	h.file.Lock()
	defer h.file.Unlock()
	if _, err := h.header(); err != nil {
		return nil, err
	}
	data, size, err := readEnd(h.path, maxHistoryBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var prompts []string
	for line := range bytes.Lines(data) {
		var prompt string
		if json.Unmarshal(line, &prompt) == nil && prompt != "" { // a crash may have cut a line short
			prompts = append(prompts, termtext.Clean(prompt))
		}
	}
	prompts = prompts[max(len(prompts)-maxPrompts, 0):]
	if size > 2*maxHistoryBytes && len(prompts) > 0 {
		err = privatefile.Write(h.path, append(versionLine(), encode(prompts)...))
	}
	return prompts, err
}

func versionLine() []byte { return fmt.Appendf(nil, `{"version":%d}`, historyVersion) }

// header returns what the file must first be given, if it is new. It refuses one of a later version.
func (h *history) header() ([]byte, error) {
	file, err := os.Open(h.path)
	if errors.Is(err, fs.ErrNotExist) {
		return versionLine(), nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	var first struct{ Version int }
	if json.NewDecoder(io.LimitReader(file, 1<<10)).Decode(&first) == nil && first.Version > historyVersion {
		return nil, fmt.Errorf("%s was written by a newer triptych; upgrade this one", h.path)
	}
	return nil, nil
}

func readEnd(path string, limit int64) (data []byte, size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, 0, err
	}
	data, err = io.ReadAll(io.NewSectionReader(file, max(info.Size()-limit, 0), limit))
	return data, info.Size(), err
}

func (h *history) save() error {
	h.file.Lock()
	defer h.file.Unlock()
	h.mu.Lock()
	prompts := h.unsaved
	h.unsaved = nil
	h.mu.Unlock()
	if err := os.MkdirAll(filepath.Dir(h.path), 0o700); err != nil {
		return err
	}
	header, err := h.header()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(header, encode(prompts)...))
	return errors.Join(err, file.Close())
}

// encode starts each line with its break, so that one cut short cannot spoil the next.
func encode(prompts []string) (lines []byte) {
	for _, prompt := range prompts {
		line, _ := json.Marshal(prompt) // a string always encodes
		lines = append(append(lines, '\n'), line...)
	}
	return lines
}
