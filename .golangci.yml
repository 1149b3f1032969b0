version: "2"

run:
  build-tags: [interop]
  timeout: 20m

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - misspell
    - nolintlint
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errorlint:
      errorf: false # a cause that callers must not match is formatted with %v
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # Errors are shown to users, so some start with a name or are whole sentences.
      checks: [all, -ST1005]
    depguard:
      # Imports run one way: ui → session → provider, mcpconn. A leaf imports
      # nothing of ours, and any layer may import it.
      rules:
        below-the-screen:
          files: ["**/session/**", "**/provider/**", "**/mcpconn/**"]
          deny:
            - { pkg: github.com/triptych/triptych/ui, desc: nothing below the screen imports it }
            - { pkg: github.com/triptych/triptych/themes, desc: themes are for the screen }
            - { pkg: charm.land, desc: only ui and themes import the Charm libraries }
            - { pkg: github.com/charmbracelet, desc: only ui and themes import the Charm libraries }
        provider:
          files: ["**/provider/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/triptych/triptych/mcpconn/proc
            - github.com/triptych/triptych/mcpconn/textfile
          deny:
            - { pkg: github.com/triptych/triptych/session, desc: provider knows nothing above it }
            - { pkg: github.com/triptych/triptych/mcpconn, desc: provider and mcpconn do not know each other }
        mcpconn:
          files: ["**/mcpconn/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/triptych/triptych/provider/httpclient
            - github.com/triptych/triptych/provider/redact
            - github.com/triptych/triptych/provider/sse
            - github.com/triptych/triptych/provider/suggest
            - github.com/triptych/triptych/session/sqlitedb
            - github.com/triptych/triptych/session/table
          deny:
            - { pkg: github.com/triptych/triptych/session, desc: mcpconn knows nothing above it }
            - { pkg: github.com/triptych/triptych/provider, desc: provider and mcpconn do not know each other }
        leaves:
          files:
            - "**/provider/httpclient/*.go"
            - "**/provider/redact/*.go"
            - "**/provider/sse/*.go"
            - "**/provider/suggest/*.go"
            - "**/mcpconn/proc/*.go"
            - "**/mcpconn/textfile/*.go"
            - "**/session/sqlitedb/*.go"
            - "**/session/table/*.go"
            - "!$test"
          deny:
            - { pkg: github.com/triptych/triptych, desc: a leaf imports nothing of ours }
  exclusions:
    presets: [std-error-handling]
    rules:
      - { path: _test\.go, linters: [misspell] } # tests mistype names on purpose

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
