// Package rowtrace finds the conversation in a row that a pipeline wrote. It is no API.
package rowtrace

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/base/table"
	"github.com/triptych/triptych/provider/remote"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/batch/internal/rowfile"
)

// Read returns the conversation in one row of a pipeline's output, counted
// from 1. It may be an MCPAgentBlock's trace, a remote agent's raw reply or a
// list of messages. With no column named, it is the last that holds one.
func Read(path string, row int, column string) (session.Messages, error) {
	found, err := readRow(path, row)
	if err != nil {
		return nil, err
	}
	var names, failures []string
	for _, cell := range slices.Backward(found.Cells) {
		names = append(names, cell.Column)
		if reason := rowfile.Text(cell.Value); strings.HasSuffix(cell.Column, "_error") && reason != "" {
			failures = append(failures, cell.Column+": "+reason)
		}
		if column != "" && cell.Column != column {
			continue
		}
		messages, err := conversationIn(rowfile.Text(cell.Value))
		if err != nil {
			return nil, fmt.Errorf("%s: row %d, column %q: %w", path, row, cell.Column, err)
		} else if len(messages) > 0 {
			return messages, nil
		}
	}
	slices.Reverse(names)
	switch {
	case column != "" && !slices.Contains(names, column):
		return nil, fmt.Errorf("%s: row %d has no column %q (there are: %s)%s", path, row, column, rowfile.Listed(names), suggest.Hint(column, names))
	case len(failures) > 0:
		return nil, fmt.Errorf("%s: row %d failed before it had a trace: %s", path, row, strings.Join(failures, "; "))
	case column != "":
		return nil, fmt.Errorf("%s: row %d has no trace in column %q", path, row, column)
	}
	return nil, fmt.Errorf("%s: row %d has no trace in any column (there are: %s)", path, row, rowfile.Listed(names))
}

func readRow(path string, number int) (rowfile.Row, error) {
	if number < 1 {
		return rowfile.Row{}, fmt.Errorf("there is no row %d: rows count from 1", number)
	}
	reader, err := rowfile.Open(path, table.Options{KeepAllRows: true})
	if err != nil {
		return rowfile.Row{}, err
	}
	defer reader.Close()
	count := 0
	for row, err := range reader.Rows() {
		if count++; count == number || (err != nil && !rowfile.IsBadRow(err)) {
			return row, err
		}
	}
	return rowfile.Row{}, fmt.Errorf("%s has no row %d: it has %d", path, number, count)
}

// conversationIn returns nothing for a cell that is no trace.
func conversationIn(cell string) (session.Messages, error) {
	if !json.Valid([]byte(cell)) {
		return nil, nil
	}
	list := gjson.Parse(cell)
	if list.IsObject() {
		list = list.Get("messages")
	}
	if list.IsArray() && list.Get("0.role").Exists() {
		var messages session.Messages
		err := json.Unmarshal([]byte(list.Raw), &messages)
		return messages, err
	}
	return remote.Conversation(json.RawMessage(cell)), nil
}
