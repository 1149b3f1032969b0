package session_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
)

var fitSeeds = flag.Int("seeds", 20, "how many random chats TestEveryRequestFitsOrTheUserIsToldWhy runs")

type sized struct {
	Size int  `json:"size"`
	Fail bool `json:"fail,omitempty"`
}

// docTool returns so many bytes, with characters that JSON escapes, as a result or as an error.
func docTool() mcpconn.FuncTool {
	return mcpconn.Func("doc", "Reads.", func(_ context.Context, in sized) (string, error) {
		text := strings.Repeat("a \"line\" é\n", in.Size/12+1)
		if in.Fail {
			return "", errors.New(text)
		}
		return text, nil
	})
}

// serverTokens is an endpoint's own count, which differs from ours.
func serverTokens(r providertest.Request, bytesAToken float64) int {
	bytes := 0
	for _, m := range r.Messages {
		bytes += 12 + len(m.Content)
		for _, call := range m.ToolCalls {
			bytes += 30 + len(call.Name) + len(call.Arguments)
		}
	}
	for _, tool := range r.Tools {
		bytes += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	return int(float64(bytes) / bytesAToken)
}

func isSummary(r providertest.Request) bool {
	return strings.HasPrefix(r.Messages[0].Content, "You summarise")
}

var readHint = regexp.MustCompile(`read_result with (\{"id":"\w+","\w+":\d+\})`)

func TestEveryRequestFitsOrTheUserIsToldWhy(t *testing.T) {
	if testing.Short() {
		*fitSeeds = 2
	}
	for seed := range *fitSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { randomChat(t, rand.New(rand.NewPCG(uint64(seed), 16))) })
	}
}

func randomChat(t *testing.T, dice *rand.Rand) {
	pick := func(choices ...int) int { return choices[dice.IntN(len(choices))] }
	window, bytesAToken := pick(2000, 4000, 8000, 32_000), 2.5+2*dice.Float64()
	known, stated := dice.IntN(2) == 0, dice.IntN(2) == 0
	var conv *session.Conversation
	var prompts []string // of this turn
	steps, lastCalls := 0, 0
	model := providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
		tokens := serverTokens(r, bytesAToken)
		switch {
		case tokens > window && stated:
			return providertest.Fail(400, fmt.Sprintf("This model's maximum context length is %d tokens", window))
		case tokens > window:
			return providertest.Fail(400, "Please reduce the length of the messages")
		case isSummary(r):
			return providertest.Text(strings.Repeat("gist ", pick(2, 100, 5000)))
		}
		sent := session.Messages(r.Messages).String()
		for _, prompt := range prompts {
			if !strings.Contains(sent, prompt) {
				t.Errorf("the request lacks the turn's prompt %.20q", prompt)
			}
		}
		if strings.Contains(sent, "call read_result") && !slices.Contains(r.ToolNames(), "read_result") {
			t.Error("the model is told to call read_result, which is not on offer")
		}
		usage := provider.Usage{Input: tokens, Output: 1}
		if steps--; steps < 0 {
			lastCalls = 0
			return providertest.Text(strings.Repeat("word ", pick(1, 100))).Usage(usage)
		}
		if dice.IntN(5) == 0 {
			prompts = append(prompts, fmt.Sprint("also ", dice.Int()))
			conv.Steer(session.Prompt{Text: prompts[len(prompts)-1]})
		}
		hints := readHint.FindAllStringSubmatch(sent, -1)
		calls := make([]string, pick(1, 1, 2, 8, 50))
		for i := range calls {
			calls[i] = fmt.Sprintf(`doc {"size":%d,"fail":%t}`, pick(10, 900, 5000, 40_000), dice.IntN(4) == 0)
			if len(hints) > 0 && dice.IntN(3) == 0 {
				calls[i] = "read_result " + hints[dice.IntN(len(hints))][1]
			}
		}
		lastCalls = len(calls)
		return calling(calls...).Usage(usage)
	}))
	agent := agentWith(t, model, docTool())
	agent.Compaction = []session.Compaction{session.CompactSummary, session.CompactWindow}[dice.IntN(2)]
	if known {
		agent.ContextWindow = window
	}
	conv = open(t, agent)
	for turn := range 4 {
		size := pick(10, 10, 10, window/2, window*6)
		prompts, steps = []string{fmt.Sprint("task ", turn, strings.Repeat(".", size))}, dice.IntN(4)
		_, err := conv.Send(t.Context(), session.Prompt{Text: prompts[0]}, nil)
		// Each call and the note that stands for its result take under 400 bytes.
		least := float64(size + 400*lastCalls + window/2 + 600)
		switch {
		case err == nil:
		case least/min(bytesAToken, 3.5) < float64(window)*0.8:
			t.Fatalf("turn %d, with a prompt of %d bytes and %d calls, could fit %d tokens: %v", turn, size, lastCalls, window, err)
		case size > window:
			expectIn(t, err.Error(), "your message alone takes")
		default:
			expectIn(t, err.Error(), "the model's last step alone takes")
		}
		lastCalls = 0
	}
}

func TestAClippedFailureStaysJSONAndShortResultsStayWhole(t *testing.T) {
	calls := slices.Repeat([]string{`doc {"size":100}`, `doc {"size":2500,"fail":true}`}, 10)
	model := providertest.New(t, calling(calls...), providertest.Text("ok"))
	agent := agentWith(t, model, docTool())
	agent.ContextWindow = 8000
	send(t, open(t, agent), "go")
	total := 0
	for i, result := range lastRequest(model).Results() {
		total += len(result)
		expect(t, "is clipped, is JSON", []bool{strings.Contains(result, "read_result"), json.Valid([]byte(result))}, []bool{i%2 == 1, i%2 == 1})
	}
	if total > 12_000 || total < 10_000 {
		t.Errorf("the results take %d bytes of their 12,000", total)
	}
}

func TestALongResultCanBeReadToItsEndThroughCompactions(t *testing.T) {
	var read strings.Builder
	model := providertest.New(t, calling(`doc {"size":60000}`), providertest.Func(func(r providertest.Request) providertest.Reply {
		if isSummary(r) {
			return providertest.Text("gist")
		}
		page, _, _ := strings.Cut(r.Last(), "\n\n[")
		if hint := readHint.FindStringSubmatch(r.Last()); hint != nil {
			read.WriteString(strings.TrimSuffix(r.Last()[:strings.LastIndex(r.Last()[:strings.Index(r.Last(), hint[0])], "[")], "\n\n"))
			return calling("read_result " + hint[1])
		}
		read.WriteString(page)
		return providertest.Text("ok")
	}))
	agent := agentWith(t, model, docTool())
	agent.ContextWindow, agent.MaxIterations = 8000, 30
	conv := open(t, agent)
	send(t, conv, "go")
	if want := strings.Repeat("a \"line\" é\n", 5001); read.String() != want || len(ofKind(conv, session.KindSummary)) == 0 {
		t.Errorf("the model read %d of %d bytes, with %d summaries", read.Len(), len(want), len(ofKind(conv, session.KindSummary)))
	}
}

func TestAnUnknownRefusalIsTriedSmallerAndCostsNoHistory(t *testing.T) {
	for name, limit := range map[string]int{"for its size": 6000, "for another cause": 0} {
		t.Run(name, func(t *testing.T) {
			model := providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
				if len(r.Body) > limit {
					return providertest.Fail(400, "Computer says no")
				}
				return providertest.Text("ok")
			}))
			var history session.Messages
			for range 10 {
				history.AddUser("question")
				history.AddAssistant(strings.Repeat("word ", 160))
			}
			entries, err := session.FromMessages(history)
			if err != nil {
				t.Fatal(err)
			}
			conv := open(t, agentWith(t, model), session.ConversationOptions{Entries: entries})
			answer, err := conv.Chat(t.Context(), "next")
			expect(t, "the answer", cmp.Or(answer, "failed"), map[bool]string{true: "ok", false: "failed"}[limit > 0])
			expect(t, "the first refusal is the error", err != nil && strings.Contains(err.Error(), "Computer says no"), limit == 0)
			expect(t, "a window was learnt", conv.Budget(t.Context()).Window > 0, limit > 0)
			expect(t, "the summaries", len(ofKind(conv, session.KindSummary)), 0)
		})
	}
}
