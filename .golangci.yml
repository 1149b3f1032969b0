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
      # Imports run down the list in docs/code.md, and never up.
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
          deny:
            - { pkg: github.com/triptych/triptych/session, desc: provider knows nothing above it }
            - { pkg: github.com/triptych/triptych/mcpconn, desc: provider knows no server }
        mcpconn:
          files: ["**/mcpconn/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/triptych/triptych/provider/base
            - github.com/triptych/triptych/provider/redact
          deny:
            - { pkg: github.com/triptych/triptych/session, desc: mcpconn knows nothing above it }
            - { pkg: github.com/triptych/triptych/provider, desc: mcpconn knows no model }
        base:
          files: ["**/provider/base/**", "**/provider/redact/**", "!$test"]
          list-mode: lax
          allow: [github.com/triptych/triptych/provider/base]
          deny:
            - { pkg: github.com/triptych/triptych, desc: plumbing knows nothing of chats }
        policy:
          files: ["**/ui/internal/app/**", "**/ui/internal/serve/**"]
          list-mode: lax
          allow:
            - github.com/triptych/triptych/ui/internal/app
            - github.com/triptych/triptych/ui/internal/serve
            - charm.land/catwalk # It is a table of prices, and draws nothing.
          deny:
            - { pkg: github.com/triptych/triptych/ui, desc: app and serve draw nothing }
            - { pkg: github.com/triptych/triptych/themes, desc: app and serve draw nothing }
            - { pkg: charm.land, desc: app and serve draw nothing }
            - { pkg: github.com/charmbracelet, desc: app and serve draw nothing }
        no-screen:
          files: ["**/ui/internal/widget/**", "**/ui/internal/plain/**"]
          deny:
            - { pkg: github.com/triptych/triptych/ui/internal/screen, desc: only the root and other views import a view }
  exclusions:
    presets: [std-error-handling]
    rules:
      - { path: _test\.go, linters: [misspell] } # tests mistype names on purpose

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
