# Has a model answer each question with the tools of the example plant.
#
#   export PLANT_TOKEN=plant-secret
#   go run ./docs/examples/plant --transport streamable-http &
#   triptych batch docs/examples/pipeline.yaml --input docs/examples/questions.csv --output answers.jsonl
#
# MODEL picks another model, such as ollama/qwen3.5:4b.
blocks:
  - block_type: MCPAgentBlock
    block_config:
      block_name: operator
      mcp_server_url: ${PLANT_URL:-http://127.0.0.1:3000/mcp}
      mcp_headers:
        Authorization: Bearer ${PLANT_TOKEN}
      model: ${MODEL:-openai/gpt-5.6-luna}
      system_prompt: You operate a pumping station. Look before you answer, and change nothing.
      max_iterations: 8
      max_concurrency: 4
      input_cols: [question]
      output_cols: [trace]
