//go:build interop

package mcpconn_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
)

func peer(t *testing.T, path string) string {
	if os.Getenv("MCP_PEERS") == "" || os.Getenv("TRIPTYCH_LOOPBACK_ONLY") == "" {
		t.Fatal("run this through .ci/interop mcp")
	}
	return filepath.Join(os.Getenv("MCP_PEERS"), path)
}

func peerOptions(t *testing.T) mcpconn.Options {
	return mcpconn.Options{
		Timeout: patience, Roots: []string{t.TempDir()}, Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()},
		Elicit: func(context.Context, mcpconn.Elicitation) (mcpconn.ElicitAnswer, error) {
			return mcpconn.ElicitAnswer{Action: mcpconn.ElicitAccept, Content: []byte(`{"name":"Ada","interpretation":"historical"}`)}, nil
		},
		Sample: func(context.Context, mcpconn.Sampling) (mcpconn.SampleAnswer, error) {
			return mcpconn.SampleAnswer{Model: "m", Text: "a sampled reply"}, nil
		},
	}
}

// listenPeer starts a server and waits for its port, which is free in a namespace of our own.
func listenPeer(t *testing.T, port string, command ...string) (stop func()) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(peerOptions(t).Environ, "PORT="+port)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	t.Cleanup(stop)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if conn, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
			conn.Close()
			return stop
		}
	}
	t.Fatal("it never listened")
	return nil
}

func TestInteropReferenceServer(t *testing.T) {
	program := peer(t, "node_modules/.bin/mcp-server-everything")
	t.Run("stdio", func(t *testing.T) {
		t.Parallel()
		useReferenceServer(t, mcptest.Hub(t, peerOptions(t), mcpconn.Server{Name: "test", Command: program, Env: map[string]string{"SITE": "north"}}))
	})
	for mode, address := range map[string]string{"streamableHttp": "3101/mcp", "sse": "3102/sse"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			port, _, _ := strings.Cut(address, "/")
			stop := listenPeer(t, port, program, mode)
			hub := mcptest.Hub(t, peerOptions(t), mcpconn.Server{Name: "test", URL: "http://127.0.0.1:" + address})
			useReferenceServer(t, hub)

			stop()
			listenPeer(t, port, program, mode)
			wantText(t, mustCall(t, hub, "echo", `{"message":"after a restart"}`), "after a restart")
		})
	}
}

func useReferenceServer(t *testing.T, hub *mcpconn.Hub) {
	status := awaitStatus(t, hub, func(s mcpconn.Status) bool { return s.Err != nil || !s.Listing && len(s.Tools) >= 17 })
	if status.Protocol != "2025-11-25" || len(status.Resources) != 7 || len(status.Templates) != 2 || len(status.Prompts) != 4 || status.Instructions == "" {
		t.Fatalf("status is %.900s", fmt.Sprintf("%+v", status))
	}
	for _, c := range [][3]string{
		{"echo", `{"message":"héllo"}`, "héllo"},
		{"get-sum", `{"a":1,"b":2}`, "The sum of 1 and 2 is 3."},
		{"get-env", ``, "PATH"},
		{"get-annotated-message", `{"messageType":"success","includeImage":true}`, "[image, image/png"},
		{"get-tiny-image", ``, "[image, image/png"},
		{"get-resource-links", `{"count":2}`, "[link demo://"},
		{"get-resource-reference", `{"resourceType":"Blob"}`, "[resource demo://"},
		{"get-structured-content", `{"location":"Chicago"}`, "temperature"},
		{"gzip-file-as-resource", `{"name":"a.gz","data":"data:text/plain;base64,aGk=","outputType":"resource"}`, "application/gzip"},
		{"get-roots-list", ``, "file:///"},
		{"trigger-sampling-request", `{"prompt":"hi"}`, "a sampled reply"},
		{"trigger-elicitation-request", ``, "Ada"},
		{"trigger-url-elicitation", `{"url":"https://example.com/pay"}`, "accept"},
		{"trigger-url-elicitation", `{"url":"https://example.com/pay","errorPath":true}`, "accept"},
		{"simulate-research-query", `{"topic":"pumps","ambiguous":true}`, "historical"},
		{"toggle-simulated-logging", ``, "Started"},
	} {
		if result, err := call(t, hub, c[0], c[1]); err != nil || result.IsError || result.Warnings != nil || !strings.Contains(result.Text(), c[2]) {
			t.Errorf("%s: %v, %.700s", c[0], err, fmt.Sprintf("%+v", result))
		}
	}
	awaitFrame(t, hub, mcpconn.FrameLog, "level")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := hub.Call(ctx, mcpconn.Call{
		Server: "test", Tool: "trigger-long-running-operation", Arguments: []byte(`{"duration":100,"steps":500}`), OnProgress: func(mcpconn.Progress) { cancel() },
	})
	if awaitFrame(t, hub, mcpconn.FrameSent, "notifications/cancelled"); !errors.Is(err, context.Canceled) {
		t.Errorf("the long call ended with %v", err)
	}

	const uri = "demo://resource/static/document/architecture.md"
	document, readErr := hub.ReadResource(t.Context(), "test", uri)
	blob, blobErr := hub.ReadResource(t.Context(), "test", "demo://resource/dynamic/blob/3")
	messages, promptErr := hub.GetPrompt(t.Context(), "test", "args-prompt", map[string]string{"city": "Oslo"})
	values, completeErr := hub.Complete(t.Context(), "test", mcpconn.Completion{Prompt: "completable-prompt", Argument: "department", Value: "E"})
	if err := errors.Join(readErr, blobErr, promptErr, completeErr, hub.Subscribe(t.Context(), "test", uri, true)); err != nil {
		t.Fatal(err)
	}
	wantText(t, document[0].Text, "Architecture")
	wantText(t, string(blob[0].Data), "Resource 3")
	wantText(t, messages[0].Content.Text, "Oslo")
	if !slices.Equal(values, []string{"Engineering"}) {
		t.Errorf("completions are %q", values)
	}
	mustCall(t, hub, "toggle-subscriber-updates", "")
	awaitStatus(t, hub, func(s mcpconn.Status) bool { return !s.Subscribed[uri].IsZero() })
}

func TestInteropFilesystemServerTakesOurRoots(t *testing.T) {
	t.Parallel()
	options := peerOptions(t)
	hub := mcptest.Hub(t, options, mcpconn.Server{Name: "test", Command: peer(t, "node_modules/.bin/mcp-server-filesystem")})
	awaitFrame(t, hub, mcpconn.FrameStderr, "Updated allowed directories")
	path := filepath.Join(options.Roots[0], "note.txt")
	mustCall(t, hub, "write_file", fmt.Sprintf(`{"path":%q,"content":"pump 2 is dry"}`, path))
	if data, err := os.ReadFile(path); string(data) != "pump 2 is dry" {
		t.Errorf("the file holds %q, %v", data, err)
	}
	wantText(t, mustCall(t, hub, "read_text_file", fmt.Sprintf(`{"path":%q}`, path)), "pump 2 is dry")
	wantText(t, mustCall(t, hub, "list_directory", fmt.Sprintf(`{"path":%q}`, t.TempDir())), "Access denied")
}

func TestInteropPythonServer(t *testing.T) {
	t.Parallel()
	script, err := mcpconn.ParseEndpoint("test=" + peer(t, "sdk_server.py"))
	if err != nil {
		t.Fatal(err)
	}
	listenPeer(t, "3103", script.Command, script.Args[0], "3103")
	for _, entry := range []mcpconn.Server{script, {Name: "test", URL: "http://127.0.0.1:3103/mcp"}} {
		hub := mcptest.Hub(t, peerOptions(t), entry)
		var progress mcpconn.Progress
		result, err := hub.Call(t.Context(), mcpconn.Call{Server: "test", Tool: "read_flow", Arguments: []byte(`{"pump":"P2"}`), OnProgress: func(p mcpconn.Progress) { progress = p }})
		if err != nil || result.Warnings != nil || progress.Message != "reading" {
			t.Fatalf("%+v, %v, after %+v", result, err, progress)
		}
		t.Log(hub.Servers()[0].Transport, "speaks", hub.Servers()[0].Protocol)
		wantText(t, string(result.Structured), "41.5")
		wantText(t, mustCall(t, hub, "stop", `{"pump":"P2"}`), "Ada stopped P2")
		manual, readErr := hub.ReadResource(t.Context(), "test", "pumps://P2/manual")
		messages, promptErr := hub.GetPrompt(t.Context(), "test", "diagnose", map[string]string{"pump": "P2"})
		if err := errors.Join(readErr, promptErr); err != nil {
			t.Fatal(err)
		}
		wantText(t, manual[0].Text+messages[0].Content.Text, "Keep P2 wet", "Why is P2 alarming")
	}
}

func TestInteropTasksOnTheRustSDK(t *testing.T) {
	t.Parallel()
	hub := mcptest.Hub(t, peerOptions(t), mcpconn.Server{Name: "test", Command: peer(t, "rust/debug/tasks-server")})
	wantText(t, mustCall(t, hub, "deploy", ""), "deployed by Ada")
	_, err := call(t, hub, "other", "")
	wantError(t, err, "failed: the disk is full")

	// start ends a call's context once its task has shown the server's status.
	start := func(tool string, leave bool) (id string) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		if leave {
			ctx = mcpconn.LeaveTasksRunning(ctx)
		}
		_, err := hub.Call(ctx, mcpconn.Call{Server: "test", Tool: tool, OnTask: func(given string) { id = given }, OnProgress: func(p mcpconn.Progress) {
			if p.Message == "warming up" {
				stop()
			}
		}})
		wantError(t, err, "canceled")
		return id
	}
	_, err = hub.Call(t.Context(), mcpconn.Call{Server: "test", Tool: "wait", Task: start("wait", false)})
	wantError(t, err, "ended as cancelled")
	result, err := hub.Call(t.Context(), mcpconn.Call{Server: "test", Tool: "deploy", Task: start("deploy", true)})
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, result.Text(), "deployed by Ada")
}
