package batch_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"

	"github.com/triptych/triptych/session/batch"
)

// Run one block over rows in memory. A row that fails is kept.
func ExampleNew() {
	langflow := httptest.NewServer(new(flow))
	defer langflow.Close()

	pipeline, err := batch.New(batch.Options{}, batch.Block{Type: "AgentBlock", Config: map[string]any{
		"block_name": "ask", "agent_framework": "langflow", "agent_url": langflow.URL, "input_cols": []string{"q"},
	}})
	if err != nil {
		log.Panic(err)
	}
	rows := []json.RawMessage{[]byte(`{"q":"Why?"}`), []byte(`{"q":""}`)}
	for row, err := range pipeline.Run(context.Background(), slices.Values(rows)) {
		if failure, ok := errors.AsType[*batch.RowError](err); ok {
			fmt.Println("failed:", failure)
		} else if err != nil {
			log.Panic(err)
		} else {
			fmt.Printf("%.46s…\n", row)
		}
	}
	// Output:
	// {"q":"Why?","agent_response":{"session_id":"s"…
	// failed: row 2: ask: column "q" is empty in this row
}

// Run a pipeline from file to file. The second run finds nothing left to pay for.
func ExamplePipeline_RunFile() {
	langflow := httptest.NewServer(new(flow))
	defer langflow.Close()
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	job := batch.Job{Input: filepath.Join(dir, "questions.csv"), Output: filepath.Join(dir, "answers.parquet")}
	_ = os.WriteFile(job.Input, []byte("id,q\n1,Why?\n2,When?\n"), 0o600)

	pipeline, err := batch.Parse(`
- block_type: AgentBlock
  block_config: {block_name: ask, agent_framework: langflow, agent_url: "`+langflow.URL+`", input_cols: [q]}
- block_type: AgentResponseExtractorBlock
  block_config: {block_name: answer, agent_framework: langflow, input_cols: [agent_response]}
`, batch.Options{})
	if err != nil {
		log.Panic(err)
	}
	for range 2 {
		progress, err := pipeline.RunFile(context.Background(), job)
		fmt.Println(progress.Written, "written,", progress.Reused, "reused:", err)
	}
	// Output:
	// 2 written, 0 reused: <nil>
	// 2 written, 2 reused: <nil>
}
