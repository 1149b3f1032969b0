package main

import (
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

//go:embed manual.md
var manual string

const (
	manualURI    = "plant://manual"
	defaultHours = 6
	// archiveDelay is the time to fetch one hour of history: long enough to watch the progress.
	archiveDelay = 100 * time.Millisecond
)

func newServer(p *plant, log *slog.Logger) *server.MCPServer {
	s := server.NewMCPServer("plant", "1.0.0",
		server.WithInstructions("A pumping station with two pumps, P1 and P2, and a tank, T1. Look at the alarms and readings before you change anything."),
		server.WithInputSchemaValidation(),
		server.WithRecovery(),
		server.WithToolHandlerMiddleware(logCalls(log)),
	)
	pointArgument := mcp.WithString("point", mcp.Required(), mcp.Description("Name of the data point"), mcp.Enum(pointNames()...))
	readOnly := mcp.WithToolAnnotation(mcp.ToolAnnotation{ReadOnlyHint: new(true), OpenWorldHint: new(false)})

	s.AddTool(mcp.NewTool("dp-list", mcp.WithDescription("List the data points with their values"),
		mcp.WithOutputSchema[pointList](), readOnly,
	), mcp.NewStructuredToolHandler(p.listTool))

	s.AddTool(mcp.NewTool("dp-get", mcp.WithDescription("Read a data point"),
		pointArgument, mcp.WithOutputSchema[point](), readOnly,
	), mcp.NewStructuredToolHandler(p.getTool))

	s.AddTool(mcp.NewTool("dp-set", mcp.WithDescription("Write a data point: a pump's SPEED or VALVE"),
		pointArgument, mcp.WithNumber("value", mcp.Required(), mcp.Description("New value, in percent"), mcp.Min(0), mcp.Max(100)),
		mcp.WithOutputSchema[change](), mcp.WithIdempotentHintAnnotation(true), mcp.WithOpenWorldHintAnnotation(false),
	), mcp.NewStructuredToolHandler(p.setTool))

	s.AddTool(mcp.NewTool("history", mcp.WithDescription("Fetch a data point's hourly values, oldest first"),
		pointArgument, mcp.WithInteger("hours", mcp.Description("How far back to go"), mcp.Min(1), mcp.Max(48), mcp.DefaultNumber(defaultHours)),
		mcp.WithOutputSchema[history](), readOnly,
	), mcp.NewStructuredToolHandler(p.historyTool))

	s.AddTool(mcp.NewTool("alarms", mcp.WithDescription("List the active alarms"),
		mcp.WithOutputSchema[alarmList](), readOnly,
	), mcp.NewStructuredToolHandler(p.alarmsTool))

	s.AddResource(mcp.NewResource(manualURI, "manual",
		mcp.WithResourceDescription("The operator's manual"), mcp.WithMIMEType("text/markdown"),
	), readManual)

	s.AddPrompt(mcp.NewPrompt("diagnose", mcp.WithPromptDescription("Find out why a pump is alarming"),
		mcp.WithArgument("pump", mcp.RequiredArgument(), mcp.ArgumentDescription("P1 or P2")),
	), diagnosePrompt)
	return s
}

func logCalls(log *slog.Logger) server.ToolHandlerMiddleware {
	return func(next server.ToolHandlerFunc) server.ToolHandlerFunc {
		return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			log.Info("call", "tool", request.Params.Name, "arguments", request.GetArguments())
			return next(ctx, request)
		}
	}
}

type pointList struct {
	Points []point `json:"points"`
}

func (p *plant) listTool(context.Context, mcp.CallToolRequest, struct{}) (pointList, error) {
	return pointList{p.list()}, nil
}

type getArguments struct {
	Point string `json:"point"`
}

func (p *plant) getTool(_ context.Context, _ mcp.CallToolRequest, args getArguments) (point, error) {
	return p.get(args.Point)
}

type setArguments struct {
	Point string  `json:"point"`
	Value float64 `json:"value"`
}

type change struct {
	Point    string  `json:"point"`
	Previous float64 `json:"previous"`
	Value    float64 `json:"value"`
}

func (p *plant) setTool(_ context.Context, _ mcp.CallToolRequest, args setArguments) (change, error) {
	before, err := p.set(args.Point, args.Value)
	return change{before.Name, before.Value, args.Value}, err
}

type historyArguments struct {
	Point string `json:"point"`
	Hours int    `json:"hours"`
}

type history struct {
	Point   string   `json:"point"`
	Unit    string   `json:"unit"`
	Samples []sample `json:"samples"`
}

type sample struct {
	HoursAgo int     `json:"hours_ago"`
	Value    float64 `json:"value"`
}

func (p *plant) historyTool(ctx context.Context, request mcp.CallToolRequest, args historyArguments) (history, error) {
	now, err := p.get(args.Point)
	if err != nil {
		return history{}, err
	}
	if args.Hours == 0 {
		args.Hours = defaultHours
	}
	result := history{Point: now.Name, Unit: now.Unit}
	for hoursAgo := args.Hours; hoursAgo > 0; hoursAgo-- {
		reportProgress(ctx, request, len(result.Samples), args.Hours)
		select {
		case <-ctx.Done():
			return history{}, ctx.Err()
		case <-time.After(archiveDelay):
		}
		then, err := controlsAt(hoursAgo).point(now.Name)
		if err != nil {
			return history{}, err
		}
		result.Samples = append(result.Samples, sample{hoursAgo, then.Value})
	}
	result.Samples = append(result.Samples, sample{0, now.Value})
	return result, nil
}

// reportProgress tells a client that asked how far its call has come.
func reportProgress(ctx context.Context, request mcp.CallToolRequest, done, total int) {
	if meta := request.Params.Meta; meta != nil && meta.ProgressToken != nil {
		message := fmt.Sprintf("%d of %d hours", done, total)
		// A lost notification is no reason to fail the call.
		_ = server.ServerFromContext(ctx).SendProgressNotificationToClient(ctx,
			mcp.NewProgressNotification(meta.ProgressToken, float64(done), new(float64(total)), &message))
	}
}

type alarmList struct {
	Alarms []alarm `json:"alarms"`
}

func (p *plant) alarmsTool(context.Context, mcp.CallToolRequest, struct{}) (alarmList, error) {
	return alarmList{p.alarms()}, nil
}

func readManual(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	return []mcp.ResourceContents{mcp.TextResourceContents{URI: manualURI, MIMEType: "text/markdown", Text: manual}}, nil
}

func diagnosePrompt(_ context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	pump := request.Params.Arguments["pump"]
	if _, err := (controls{}).point(pump + ".FLOW"); err != nil {
		return nil, fmt.Errorf("pump must be P1 or P2, not %q", pump)
	}
	text := fmt.Sprintf("Find out why pump %s is alarming. Look at the alarms, its data points and their history. "+
		"Say what the cause is and what you would change, but change nothing.", pump)
	return mcp.NewGetPromptResult("Diagnose "+pump, []mcp.PromptMessage{
		mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text)),
	}), nil
}
