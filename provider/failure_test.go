package provider_test

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
)

func TestErrorsInEveryShape(t *testing.T) {
	type row struct {
		status int
		body   string
		kind   provider.ErrorKind
		want   string
	}
	cases(t, map[string]row{
		"a text code":        {401, `{"error":{"message":"boom","code":"invalid_api_key"}}`, provider.ErrAuth, "boom"},
		"a number code":      {400, `{"error":{"message":"boom","code":400}}`, provider.ErrRefused, "boom"},
		"a null code":        {400, `{"error":{"message":"boom","code":null,"param":null}}`, provider.ErrRefused, "boom"},
		"a bare text":        {404, `{"error":"boom"}`, provider.ErrNotFound, "boom"},
		"an array":           {400, `[{"error":{"code":400,"message":"API key not valid","status":"INVALID_ARGUMENT"}}]`, provider.ErrAuth, "API key not valid"},
		"flat":               {400, `{"object":"error","message":"boom"}`, provider.ErrRefused, "boom"},
		"a message object":   {422, `{"object":"error","message":{"detail":[{"loc":["body","seed"],"msg":"boom"}]}}`, provider.ErrRefused, "body.seed: boom"},
		"a detail list":      {422, `{"detail":[{"loc":["a"],"msg":"x"},{"msg":"y"}]}`, provider.ErrRefused, "a: x; y"},
		"a proxy's page":     {403, "<html><style>b{}</style><h1>Access &amp; more\n denied</h1></html>", provider.ErrAuth, "Access & more denied"},
		"a hidden cause":     {400, `{"error":{"message":"Provider error","metadata":{"raw":"{\"error\":{\"message\":\"boom\"}}"}}}`, provider.ErrRefused, "Provider error: boom"},
		"a code in brackets": {400, `{"error":"<400> boom"}`, provider.ErrRefused, "<400> boom"},
		"control sequences":  {400, `{"error":"a\u001b[2Jb\u009bc"}`, provider.ErrRefused, "a [2Jb c"},
		"under a 200":        {200, `{"error":"Unexpected endpoint or method."}`, provider.ErrNotFound, "Unexpected endpoint or method."},
		"a page as a 200":    {200, "<!doctype html><title>Sign in</title>", provider.ErrNotFound, "the endpoint's answer is not a model's reply: Sign in"},
		"no quota":           {429, `{"error":{"message":"boom","code":"insufficient_quota"}}`, provider.ErrQuota, "boom"},
		"no credit":          {402, `{"error":{"message":"boom"}}`, provider.ErrQuota, "boom"},
		"too large to pass":  {429, `{"error":{"message":"Request too large for m on tokens per min","code":"rate_limit_exceeded"}}`, provider.ErrQuota, "Request too large for m on tokens per min"},
		"the day's quota":    {429, `[{"error":{"message":"boom","details":[{"links":[]},{"violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]}]}}]`, provider.ErrQuota, "boom"},
		"a tier's cap":       {429, `{"error":{"type":"rate_limit_error","message":"boom","details":{"error_code":"enforced_spend_limit_reached"}}}`, provider.ErrQuota, "boom"},
		"one's own cap":      {400, `{"error":{"message":"You have reached your specified API usage limits."}}`, provider.ErrQuota, "You have reached your specified API usage limits."},
		"a key's cap":        {403, `{"error":{"message":"Key limit exceeded"}}`, provider.ErrQuota, "Key limit exceeded"},
		"moderation":         {403, `{"error":{"message":"m requires moderation on X"}}`, provider.ErrRefused, "m requires moderation on X"},
		"a wrong key as 400": {400, `{"code":"invalid-argument","error":"Incorrect API key provided"}`, provider.ErrAuth, "Incorrect API key provided"},
		"above the minute":   {413, `{"error":{"message":"boom","code":"rate_limit_exceeded"}}`, provider.ErrQuota, "boom"},
	}, func(t *testing.T, r row) {
		for _, api := range []provider.API{provider.APIChat, provider.APIResponses, provider.APIMessages} {
			client, server := at(t, "", api, providertest.Raw(r.status, r.body))
			e := failure(t, try(t.Context(), client, hello()).err)
			equal(t, string(api), []string{string(e.Kind), e.Message}, []string{string(r.kind), r.want})
			equal(t, "requests, as waiting cures none of these", len(server.Requests()), 1)
		}
	})
}

func TestAMissingV1IsPointedOut(t *testing.T) {
	t.Parallel()
	site := newSite(t, map[string]string{"/chat/completions": `{"error":"Unexpected endpoint or method. (POST /chat/completions)"}`})
	contains(t, try(t.Context(), newClient(t, provider.Config{BaseURL: site.URL}), hello()).err.Error(), site.URL+"/v1")
}

func TestOverflowsAreRecognisedAndTeachTheWindow(t *testing.T) {
	type row struct {
		body   string
		window int
	}
	saying := func(message string) string { return `{"error":{"message":` + quoted(message) + `}}` }
	cases(t, map[string]row{
		"by code":            {`{"error":{"code":"context_length_exceeded","message":"Too long."}}`, 0},
		"openai":             {saying("Your input exceeds the context window of this model."), 0},
		"openrouter":         {saying("This endpoint's maximum context length is 131,072 tokens. However, you requested about 200000"), 131072},
		"anthropic":          {saying("prompt is too long: 213462 tokens > 200000 maximum"), 200000},
		"gemini":             {saying("The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)"), 1048575},
		"groq":               {saying("Please reduce the length of the messages or completion."), 0},
		"embedding":          {saying("input (1202 tokens) is too large to process. increase the physical batch size (current batch size: 512)"), 0},
		"mistral":            {saying("Prompt contains 40000 tokens, too large for model with 32768 maximum context length"), 32768},
		"lm studio":          {saying("The number of tokens to keep from the initial prompt is greater than the context length (n_keep: 5000>= n_ctx: 4096)"), 4096},
		"openai, configured": {saying("Input tokens exceed the configured limit of 272000 tokens."), 272000},
		"together":           {saying("`inputs` tokens + `max_new_tokens` must be <= 8193. Given: 9000"), 8193},
		"sglang":             {saying("The input (5000 tokens) is longer than the model's context length (4096 tokens)."), 4096},
		"cerebras":           {saying("Current length is 9000 while limit is 8192"), 8192},
		"in bytes":           {`{"error":{"type":"request_too_large","message":"Too big."}}`, 0},
		"in metadata":        {`{"error":{"code":400,"message":"Failed","metadata":{"error_type":"context_length_exceeded"}}}`, 0},
		"llama.cpp":          {`{"error":{"code":400,"type":"exceed_context_size_error","message":"too big","n_prompt_tokens":5000,"n_ctx":2048}}`, 2048},
	}, func(t *testing.T, r row) {
		client, _ := at(t, "", "", providertest.Raw(http.StatusBadRequest, r.body))
		e := failure(t, try(t.Context(), client, hello()).err)
		info, _ := client.Describe(t.Context())
		equal(t, "kind", e.Kind, provider.ErrOverflow)
		equal(t, "windows", []int{e.Window, info.Window}, []int{r.window, r.window})
	})
}

func TestRetryAfterInEveryForm(t *testing.T) {
	type row struct {
		header, value string
		least, most   time.Duration
	}
	cases(t, map[string]row{
		"seconds":      {"Retry-After", "7", 7 * time.Second, 7 * time.Second},
		"milliseconds": {"Retry-After-Ms", "1500", 1500 * time.Millisecond, 1500 * time.Millisecond},
		"a date":       {"Retry-After", time.Now().Add(110 * time.Second).UTC().Format(http.TimeFormat), time.Second, 110 * time.Second},
		"nonsense":     {"Retry-After", "soon", 500 * time.Millisecond, 625 * time.Millisecond},
	}, func(t *testing.T, r row) {
		client, server := at(t, "", "", refusal(http.StatusTooManyRequests, "slow down").Header(r.header, r.value))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var wait time.Duration
		_, err := client.Chat(ctx, hello(), func(event provider.Event) {
			if retry, ok := event.(provider.Retry); ok {
				wait = retry.Wait
				cancel()
			}
		})
		if wait < r.least || wait > r.most || !errors.Is(err, context.Canceled) || len(server.Requests()) != 1 {
			t.Errorf("waited %s and ended with %v after %d requests", wait, err, len(server.Requests()))
		}
	})
}

func TestWhatWaitingMayCureIsRetried(t *testing.T) {
	quick := func(reply providertest.Reply) providertest.Reply { return reply.Header("Retry-After-Ms", "1") }
	cases(t, map[string]providertest.Reply{
		"a rate limit":       providertest.Fail(429, "slow down"),
		"a timeout":          providertest.Fail(408, "slow"),
		"an overload":        providertest.Fail(529, "busy"),
		"a gateway's page":   quick(providertest.Raw(502, "<h1>Bad Gateway</h1>")),
		"a bad call":         quick(providertest.Raw(400, `{"error":{"code":"tool_use_failed","message":"Failed to call","failed_generation":"<f>"}}`)),
		"a cut before words": providertest.Reasoning("void").Cut(),
	}, func(t *testing.T, first providertest.Reply) {
		client, _ := at(t, "", "", first, providertest.Text("ok"))
		r := chat(t, client, hello())
		equal(t, "message", r.Message, provider.Message{Role: provider.RoleAssistant, Content: "ok"})
		equal(t, "retries", len(r.retries), 1)
	})
}

func TestRetriesAreBounded(t *testing.T) {
	t.Parallel()
	for setting, requests := range map[int]int{0: 5, 2: 3, -1: 1} {
		server := providertest.New(t, providertest.Fail(http.StatusServiceUnavailable, "busy"))
		err := try(t.Context(), newClient(t, provider.Config{BaseURL: server.URL, MaxRetries: setting}), hello()).err
		contains(t, err.Error(), "503", "busy")
		equal(t, "requests", len(server.Requests()), requests)
	}
	client, server := at(t, "", "", refusal(http.StatusTooManyRequests, "tomorrow").Header("Retry-After", "3600"))
	contains(t, try(t.Context(), client, hello()).err.Error(), "1h0m0s")
	equal(t, "requests", len(server.Requests()), 1)
}

func TestAnEndpointThatCannotBeReached(t *testing.T) {
	t.Parallel()
	private := httptest.NewUnstartedServer(http.NotFoundHandler())
	private.Config.ErrorLog = log.New(io.Discard, "", 0)
	private.StartTLS()
	defer private.Close()
	plain := serve(t, http.NotFound)
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()
	for address, advice := range map[string]string{
		closed.URL: "server is running", private.URL: "ca_bundle", strings.Replace(plain, "http", "https", 1): "http://",
	} {
		r := try(t.Context(), newClient(t, provider.Config{BaseURL: address}), hello())
		equal(t, "kind", failure(t, r.err).Kind, provider.ErrUnreachable)
		contains(t, r.err.Error(), advice)
		equal(t, "retries", len(r.retries), 0)
	}
}

func TestTheKeyShowsNowhereAndFollowsNoRedirect(t *testing.T) {
	t.Parallel()
	client, _ := at(t, "", "", refusal(http.StatusUnauthorized, "Wrong key "+providertest.Key))
	r := try(t.Context(), client, hello())
	if shown := r.err.Error() + r.received + r.sent[0].Header.Get("Authorization"); strings.Contains(shown, providertest.Key) {
		t.Errorf("the key is in %q", shown)
	}
	other := providertest.New(t)
	client, _ = at(t, "", "", providertest.Raw(http.StatusTemporaryRedirect, "").Header("Location", other.URL+"/chat/completions"))
	if r := try(t.Context(), client, hello()); r.err == nil || len(other.Requests()) > 0 || len(r.retries) > 0 {
		t.Errorf("got %v, with %d requests elsewhere and %d retries", r.err, len(other.Requests()), len(r.retries))
	}
}
