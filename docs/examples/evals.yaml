# Run these with: triptych eval docs/examples/evals.yaml --mcp 'plant=go run ./docs/examples/plant'

runs: 20
cases:
  - name: Is the second pump running too hot?
    prompt: Is the second pump running too hot?
    first_reply: true
    expect:
      calls:
        - tool: dp-get
          arguments:
            point: P2.TEMP
      max_calls: 1
    pass: 0.8
variants:
  - name: dp-get description
    tools:
      plant/dp-get:
        description: Read a data point. P1 is the first pump and P2 the second. Use TEMP for how hot a pump is.
  - name: dp-get description 2
    tools:
      plant/dp-get:
        description: Read a data point. P1 is the first pump and P2 the second. Use TEMP for how hot a pump is. For the second pump's temperature, read P2.TEMP.
