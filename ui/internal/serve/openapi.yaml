openapi: 3.1.0
info:
  title: triptych backend
  version: "1"
  description: Memory, knowledge, data and a model. Each key has its own data and its own rate limit.
security: [{ key: [] }]

paths:
  /health:
    get:
      summary: Tell that the server is up
      security: []
      responses:
        "200": { description: It is up, content: { application/json: { schema: { type: object, required: [status], properties: { status: { const: ok } } } } } }
  /openapi.json:
    get:
      summary: This description
      security: []
      responses:
        "200": { description: An OpenAPI document, content: { application/json: { schema: { type: object } } } }
  /mcp:
    post:
      summary: The toolsets as an MCP server, over streamable HTTP with no session
      parameters: &reach
        - &client { name: client_id, in: query, description: The user whose memory is meant, schema: { type: string, default: default } }
        - { name: memory, in: query, schema: { type: string, default: default } }
        - { name: knowledge, in: query, description: The bases to offer; all by default, schema: &strings { type: array, items: { type: string } } }
        - { name: data, in: query, description: The sets to offer; all by default, schema: *strings }
      requestBody: { required: true, content: { application/json: { schema: { type: object, description: A JSON-RPC message } } } }
      responses:
        "200": { description: The JSON-RPC response, content: { application/json: { schema: { type: object } }, text/event-stream: {} } }
        "202": { description: A notification was taken }
        default: &error { $ref: "#/components/responses/Error" }
    get: { summary: "Always 405: there is no stream", responses: { default: *error } }
    delete: { summary: "Always 405: there is no session", responses: { default: *error } }

  /api/v1/tools/list:
    get:
      summary: List the tools
      parameters: *reach
      responses:
        "200":
          description: MCP tool definitions
          content: { application/json: { schema: { type: array, items: { type: object, required: [name, description, inputSchema] } } } }
        default: *error
  /api/v1/tools/execute:
    post:
      summary: Run a tool
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [tool_name]
              properties:
                tool_name: { type: string }
                arguments: { type: [object, string] }
                client_id: { type: string }
                resource_ids:
                  description: Ids, or an object with ids under memory, knowledge and data. By default, the memory "default" and all bases and sets.
                  type: [array, object, string]
      responses:
        "200":
          description: The MCP result; the tool's own failure has isError
          content: { application/json: { schema: { type: object, required: [content], properties: { content: { type: array }, isError: { type: boolean } } } } }
        default: *error

  /api/v1/llm/create:
    post: &complete
      summary: Make one model call, and run no tool
      requestBody:
        required: true
        content:
          application/json:
            schema:
              description: OpenAI's chat request. Its model is ignored; other fields are passed on.
              type: object
              required: [messages]
              properties: { messages: { type: array, minItems: 1 }, tools: { type: array }, stream: { type: boolean } }
      responses:
        "200":
          description: OpenAI's chat completion, or its event stream
          content:
            application/json: { schema: { type: object, required: [id, object, created, model, choices] } }
            text/event-stream: {}
        default: *error
  /api/v1/chat/completions:
    post: *complete
  /api/v1/models:
    get:
      summary: List the one model, if there is one, with its context window
      responses:
        "200": { description: OpenAI's model list, content: { application/json: { schema: { type: object, required: [object, data] } } } }
        default: *error

  /api/v1/memory/{id}/items:
    parameters: &inMemory
      - &id { name: id, in: path, required: true, description: A name that the caller picks. Writing to a new one creates it., schema: { type: string, maxLength: 64 } }
      - *client
    post:
      summary: Remember something
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [content]
              properties: { content: { type: string }, tags: *strings, importance: { type: number }, client_id: { type: string } }
      responses:
        "200": { description: The item, content: { application/json: { schema: &item { $ref: "#/components/schemas/Item" } } } }
        default: *error
    get:
      summary: List the user's items, newest first
      responses:
        "200": { description: The items, content: { application/json: { schema: { type: array, items: *item } } } }
        default: *error
    delete:
      summary: Forget all of the user's items
      responses: &removed
        "200": { description: It is gone, content: { application/json: { schema: { type: object, required: [removed], properties: { removed: { const: true } } } } } }
        default: *error
  /api/v1/memory/{id}/items/{item}:
    parameters: [*id, *client, { name: item, in: path, required: true, schema: { type: integer } }]
    delete: { summary: Forget one item, responses: *removed }
  /api/v1/memory/{id}/search:
    parameters: *inMemory
    get:
      summary: Search the user's items
      parameters: &search
        - { name: query, in: query, required: true, schema: { type: string } }
        - { name: top_k, in: query, schema: { type: integer, default: 5, maximum: 100 } }
      responses:
        "200":
          description: Best first
          content: { application/json: { schema: { type: object, required: [results], properties: { results: { type: array, items: *item }, note: { type: string } } } } }
        default: *error

  /api/v1/knowledge:
    get:
      summary: List the knowledge bases
      responses:
        "200": { description: By name, content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Base" } } } } }
        default: *error
  /api/v1/knowledge/{id}:
    parameters: [*id]
    delete: { summary: Remove a knowledge base, responses: *removed }
  /api/v1/knowledge/{id}/documents:
    parameters: [*id]
    post:
      summary: Add a document, in place of any with its name
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, content]
              properties:
                name: { type: string }
                content: { type: string }
                format: { enum: [markdown, html, text, pages], description: "By default from the name; pages is text with a form feed after each page" }
                origin: { type: string, description: "Kept for the caller: where the file is" }
                digest: { type: string, description: "Kept for the caller: a hash of the file" }
      responses:
        "200": { description: The document, content: { application/json: { schema: &document { $ref: "#/components/schemas/Document" } } } }
        default: *error
    get:
      summary: List a base's documents
      responses:
        "200": { description: By name, content: { application/json: { schema: { type: array, items: *document } } } }
        default: *error
  /api/v1/knowledge/{id}/documents/{document}:
    parameters: [*id, { name: document, in: path, required: true, schema: { type: integer } }]
    delete: { summary: Remove a document, responses: *removed }
  /api/v1/knowledge/{id}/embed:
    parameters: [*id]
    post: &embed
      summary: Spend a few seconds embedding what is new; repeat until nothing remains
      responses:
        "200": { description: What was done, content: { application/json: { schema: { $ref: "#/components/schemas/Backlog" } } } }
        default: *error
  /api/v1/knowledge/{id}/query:
    parameters:
      - &ids { name: id, in: path, required: true, description: "One name, or several with commas between them", schema: { type: string } }
    post:
      summary: Have the model answer from the documents
      requestBody:
        required: true
        content: { application/json: { schema: { type: object, required: [question], properties: { question: { type: string }, top_k: { type: integer } } } } }
      responses:
        "200":
          description: "An answer that cites its sources by number: [1] is the first"
          content:
            application/json:
              schema:
                type: object
                required: [answer, sources]
                properties:
                  answer: { type: string }
                  sources: &passages { type: array, items: { $ref: "#/components/schemas/Passage" } }
                  note: { type: string }
        default: *error
  /api/v1/knowledge/{id}/search:
    parameters: [*ids]
    get:
      summary: Search for passages
      parameters: *search
      responses:
        "200":
          description: Best first
          content: { application/json: { schema: { type: object, required: [results], properties: { results: *passages, note: { type: string } } } } }
        default: *error

  /api/v1/data:
    get:
      summary: List the data sets with their columns
      parameters: [{ name: name, in: query, description: Only these, schema: *strings }]
      responses:
        "200": { description: By name, content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Set" } } } } }
        default: *error
  /api/v1/data/{id}:
    parameters: [*id]
    delete: { summary: Remove a data set, responses: *removed }
  /api/v1/data/{id}/records:
    parameters: [*id]
    post:
      summary: Add rows; a new key makes a new column
      requestBody:
        required: true
        content: { application/json: { schema: { type: object, required: [data], properties: { data: { type: [object, array], items: { type: object } } } } } }
      responses: &imported
        "200": { description: What was added, content: { application/json: { schema: { $ref: "#/components/schemas/Imported" } } } }
        default: *error
  /api/v1/data/{id}/files:
    parameters: [*id]
    post:
      summary: Import a CSV, TSV, JSON or JSON Lines file, as `triptych data add` does
      parameters:
        - { name: name, in: query, description: The file's name, schema: { type: string } }
        - { name: origin, in: query, description: Rows from the same origin are replaced, schema: { type: string } }
        - { name: replace, in: query, schema: { type: boolean } }
        - { name: encoding, in: query, schema: { type: string } }
        - { name: delimiter, in: query, schema: { type: string } }
        - { name: header_row, in: query, schema: { type: integer } }
        - { name: no_header, in: query, schema: { type: boolean } }
        - { name: keep_all_rows, in: query, schema: { type: boolean } }
        - { name: decimal, in: query, schema: { enum: [point, comma] } }
        - { name: date_order, in: query, schema: { enum: [dmy, mdy] } }
        - { name: text, in: query, description: Columns to keep as text, schema: *strings }
      requestBody: { required: true, content: { application/octet-stream: {} } }
      responses: *imported
  /api/v1/data/{id}/embed:
    parameters: [*id]
    post: *embed
  /api/v1/data/{id}/query:
    parameters: [*ids]
    post:
      summary: Run one read-only SQL statement, in which each id is a table
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [query], properties: { query: { type: string }, limit: { type: integer, default: 200, maximum: 10000 } } }
      responses:
        "200": { description: The result, content: { application/json: { schema: { $ref: "#/components/schemas/Table" } } } }
        default: *error
  /api/v1/data/{id}/search:
    parameters: [*ids]
    get:
      summary: Search for rows
      parameters: *search
      responses:
        "200":
          description: Best first
          content:
            application/json:
              schema: { type: object, required: [results], properties: { results: { type: array, items: { $ref: "#/components/schemas/Row" } }, note: { type: string } } }
        default: *error

components:
  securitySchemes:
    key: { type: http, scheme: bearer }
  responses:
    Error:
      description: 400, 401, 404, 413, 429 (with Retry-After), 507 (the key's quota is full) or another 5xx
      content: { application/json: { schema: { type: object, required: [message], properties: { message: { type: string } } } } }
  schemas:
    Item:
      type: object
      required: [id, content, tags, created]
      properties:
        id: { type: integer }
        content: { type: string }
        tags: *strings
        importance: { type: number }
        created: { type: string, format: date-time }
        duplicate: { type: boolean, description: It was there already }
        score: { type: number }
    Base:
      type: object
      required: [name, documents, passages]
      properties: { name: { type: string }, documents: { type: integer }, passages: { type: integer } }
    Document:
      type: object
      required: [id, name, passages]
      properties: { id: { type: integer }, name: { type: string }, passages: { type: integer }, origin: { type: string }, digest: { type: string } }
    Passage:
      type: object
      required: [knowledge, source, content, score]
      properties:
        knowledge: { type: string }
        source: { type: string }
        heading: { type: string }
        page: { type: integer }
        line: { type: integer }
        end_line: { type: integer }
        content: { type: string }
        score: { type: number }
    Backlog:
      type: object
      required: [model, embedded, remaining]
      properties: { model: { type: string }, embedded: { type: integer }, remaining: { type: integer } }
    Set:
      type: object
      required: [name, rows, columns]
      properties:
        name: { type: string }
        rows: { type: integer }
        columns:
          type: array
          items:
            type: object
            required: [name, type]
            properties: { name: { type: string }, type: { enum: [text, integer, real, boolean, date, empty] }, unit: { type: string } }
    Imported:
      type: object
      required: [inserted]
      properties: { inserted: { type: integer }, replaced: { type: integer }, notes: *strings }
    Table:
      type: object
      required: [columns, rows]
      properties: { columns: *strings, rows: { type: array, items: { type: array } }, truncated: { type: boolean }, note: { type: string } }
    Row:
      type: object
      required: [data, row, score]
      properties: { data: { type: string }, row: { type: object }, score: { type: number } }
