- block_type: AgentBlock
  block_config:
    block_name: flow
    agent_framework: langflow
    agent_url: http://127.0.0.1:36111/api/v1/run/f
    input_cols: [question]
