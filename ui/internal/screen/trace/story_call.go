package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/checks"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

// The tabs of a tool call that are pointed to.
const (
	diffTab      = "Diff"
	argumentsTab = "Arguments"
	resultTab    = "Result"
	receivedTab  = "Model got"
	framesTab    = "Frames"
	reasoningTab = "Reasoning"
)

func (p *Pane) callTabs(r *wholeRow) []dialog.Tab {
	e, cause := r.Entry, r.cause
	tabs := []dialog.Tab{p.callSheet(&r.row, cause).tab(p)}
	if earlier, label := r.compared, r.comparedWord; earlier != nil {
		tabs = append(tabs, loaded(diffTab, dialog.Diff, "Nothing changed: the result is the same as the "+label+" one.", func() string {
			return callDiff(*earlier, e, label)
		}))
	}
	noResult := "There is no result: the call is " + statusText(e.Status) + "."
	tabs = append(tabs,
		dialog.Tab{Name: argumentsTab, Text: e.Tool.Arguments, Format: dialog.JSON},
		loaded(resultTab, dialog.Auto, noResult, func() string { return toolview.ResultText(&e) }),
	)
	if e.Kind == session.KindResult {
		tabs = append(tabs, dialog.Tab{Name: receivedTab, Text: e.Message.Content, Empty: "The model has received nothing yet."})
	}
	if e.Kind != session.KindRemote {
		tabs = append(tabs,
			loaded("Raw", dialog.JSON, "No server sent a result.", func() string { return string(e.Tool.Result) }),
			loaded(framesTab, dialog.Text, "No frames are recorded. They show once a call to a server has ended.", func() string { return framesText(e) }),
		)
	}
	if cause.Message.Reasoning != "" {
		tabs = append(tabs, dialog.Tab{Name: reasoningTab, Text: cause.Message.Reasoning})
	}
	return append(tabs, imageTabs(e)...)
}

// compared returns the call that r is a rerun or a what-if of, and a word for it.
func (p *Pane) compared(r *row) (*session.Entry, string) {
	if conversation := p.conversation(); r.Edited && conversation != nil {
		for _, id := range conversation.Branches(r.ID) {
			if e, _ := conversation.Peek(id); !e.Edited && e.Tool != nil && e.Message.ToolCallID == r.Message.ToolCallID {
				return &e, "real"
			}
		}
	}
	if r.earlier == nil && r.Kind == session.KindManual && !r.Status.Active() {
		return p.lastLike(r), "earlier"
	}
	return r.earlier, "earlier"
}

// lastLike returns the last call before r of the same tool, with the same arguments if there is one.
func (p *Pane) lastLike(r *row) (like *session.Entry) {
	arguments := compacted(r.Tool.Arguments)
	for _, other := range slices.Backward(p.rows[:min(r.place, len(p.rows))]) {
		if other.Tool == nil || other.Tool.Server != r.Tool.Server || other.Tool.Name != r.Tool.Name || other.Status.Active() {
			continue
		}
		if compacted(other.Tool.Arguments) == arguments {
			return new(other.Entry)
		}
		if like == nil {
			like = new(other.Entry)
		}
	}
	return like
}

func callDiff(before, after session.Entry, label string) string {
	diff := checks.Diff(label+" result", "this result", toolview.ResultText(&before), toolview.ResultText(&after))
	if before.Status != after.Status {
		diff = fmt.Sprintf("The %s call: %s. This one: %s.\n\n%s", label, statusText(before.Status), statusText(after.Status), diff)
	}
	arguments := checks.Diff(label+" arguments", "these arguments", before.Tool.Arguments, after.Tool.Arguments)
	switch {
	case arguments == "":
		return diff
	case diff == "":
		return "The result is the same, for other arguments.\n\n" + arguments
	}
	return diff + "\n" + arguments
}

func (p *Pane) callSheet(r *row, cause session.Entry) *sheet {
	e, call, now := r.Entry, r.Tool, p.now()
	s := &sheet{}
	s.fact("Outcome", outcomeText(r, now), waitText(r, now))
	switch {
	case e.Edited:
		s.fact("What if", "you wrote this result; the tool did not run")
	case e.Kind == session.KindManual:
		s.fact("Called", "by hand; the model sees it only if you attach it")
	case e.Kind == session.KindRemote && call.Location == session.LocationProvider:
		s.fact("Called", "by the model's provider, which ran it itself")
	case e.Kind == session.KindRemote:
		s.fact("Called", "by the remote agent itself")
	case e.Status == session.StatusRefused:
		s.fact("Refused by", call.ApprovedBy)
	default:
		s.fact("Approval", call.ApprovedBy)
	}
	if e.Kind != session.KindRemote {
		s.fact("Ran on", call.Location)
	}
	if call.Called != call.Name {
		s.fact("Called as", call.Called)
	}
	if call.Recovered {
		s.fact("Recovered", "the model printed this call as text")
	}
	s.fact("Before hooks", call.HookedFrom)
	s.fact("Started", clock(e.Started))
	s.fact("Now offered", call.Found...)

	s.section("The reasoning that led to it", cause.Message.Reasoning, reasoningText, reasoningTab)
	if e.Kind == session.KindResult {
		s.section("The model said", cause.Message.Content, plainText, "")
	}
	written, title := call.MendedFrom, "Arguments"
	if written != "" {
		title = "Arguments, mended to fit the schema"
	}
	if at := slices.IndexFunc(cause.Message.ToolCalls, func(c provider.ToolCall) bool { return c.ID == e.Message.ToolCallID }); at >= 0 && call.ArgumentsEdited {
		written, title = cmp.Or(written, cause.Message.ToolCalls[at].Arguments), "Arguments, as you edited them"
	}
	s.section("Arguments, as the model wrote them", written, plainText, "")
	if call.Arguments != "{}" {
		s.laidOut(title, toolview.Arguments(head(call.Arguments, laidOutBytes), nil), argumentsTab)
	}
	s.section("Error", e.Error, errorsText, resultTab)
	s.section("Warnings", strings.Join(call.Warnings, "\n"), errorsText, "")
	addResult(s, e)
	s.section("On the wire", framesLog(e), logText, framesTab)
	return s
}

// addResult shows the result once if the model received just that, else both.
func addResult(s *sheet, e session.Entry) {
	received := e.Message.Content
	result := func(title, text string) {
		s.laidOut(title, toolview.Result(head(text, laidOutBytes), e.Tool.Arguments), resultTab)
	}
	switch {
	case e.Status.Active():
	case e.Kind != session.KindResult:
		if e.Error == "" {
			result("Result", received)
		}
	case e.Error != "":
		s.section("The model received", received, plainText, receivedTab)
	case e.Tool.Clipped:
		result(fmt.Sprintf("Result, cut from %s to %s for the model", look.Bytes(len(e.Tool.Result)), look.Bytes(len(received))), received)
	case len(e.Tool.Result) > laidOutBytes || toolview.ResultText(&e) == received:
		result("Result, as the model received it", received)
	default:
		result("Result", toolview.ResultText(&e))
		s.section("The model received", received, plainText, receivedTab)
	}
}

func outcomeText(r *row, now time.Time) string {
	if took := r.Duration(now); took > 0 && !r.Status.Active() {
		return statusText(r.Status) + " after " + look.Duration(took)
	}
	return statusText(r.Status)
}

func imageTabs(e session.Entry) []dialog.Tab {
	var tabs []dialog.Tab
	for i, image := range e.Message.Images {
		number := strconv.Itoa(i + 1)
		_, kind, _ := strings.Cut(image.MIME, "/")
		tabs = append(tabs, dialog.Tab{
			Name: "Image " + number, Data: image.Data, File: "image-" + number + "." + dialog.FileName(kind),
			Empty: image.MIME + ", " + look.Bytes(len(image.Data)),
		})
	}
	return tabs
}

// framesLog tells a call's frames, progress and stderr in a line each.
func framesLog(e session.Entry) string {
	var lines []string
	for _, frame := range e.Tool.Frames[:min(len(e.Tool.Frames), sectionLines+1)] {
		lines = append(lines, frameHeading(e, frame)+" "+termtext.OneLine(frameGist(frame), previewBytes))
	}
	return strings.Join(lines, "\n")
}

func frameHeading(e session.Entry, frame mcpconn.Frame) string {
	offset := strings.Replace(look.Duration(max(frame.Time.Sub(e.Started), 0)), "<1", "0", 1)
	return fmt.Sprintf("%8s  %-8s", "+"+offset, frame.Kind)
}

func frameGist(frame mcpconn.Frame) string {
	if frame.Kind != mcpconn.FrameSent && frame.Kind != mcpconn.FrameReceived {
		return frame.Data
	}
	start := head(frame.Data, sectionBytes)
	params := gjson.Get(start, "params")
	switch method := gjson.Get(start, "method").Str; {
	case method == "notifications/progress":
		done := strings.Join(present(params.Get("progress").Raw, params.Get("total").Raw), " of ")
		return strings.Join(present("progress "+done, params.Get("message").Str), ": ")
	case method == "notifications/message":
		return "log, " + params.Get("level").Str + ": " + params.Get("data").String()
	case method != "":
		return method + ", " + look.Bytes(frame.Size)
	case gjson.Get(start, "error").Exists():
		return "error: " + gjson.Get(start, "error.message").Str
	}
	return "result, " + look.Bytes(frame.Size)
}

// framesText gives each frame whole.
func framesText(e session.Entry) string {
	var text strings.Builder
	for _, frame := range e.Tool.Frames {
		heading := strings.TrimSpace(frameHeading(e, frame))
		if frame.Kind != mcpconn.FrameSent && frame.Kind != mcpconn.FrameReceived {
			fmt.Fprintf(&text, "%s  %s\n\n", heading, strings.TrimRight(frame.Data, "\n"))
			continue
		}
		if frame.Size > len(frame.Data) {
			heading += fmt.Sprintf("  (the first %s of %s)", look.Bytes(len(frame.Data)), look.Bytes(frame.Size))
		}
		fmt.Fprintf(&text, "%s\n%s\n\n", heading, indented(frame.Data))
	}
	if e.Tool.FramesDropped > 0 {
		fmt.Fprintf(&text, "%s between the first and the last were not kept.\n", look.Plural(e.Tool.FramesDropped, "frame"))
	}
	return text.String()
}
