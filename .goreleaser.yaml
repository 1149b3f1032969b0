version: 2
project_name: triptych

builds:
  - &program
    id: triptych
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/triptych/triptych/ui/cli.releaseVersion={{ .Version }}
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"
  # The tour and the manual's examples need this server.
  - <<: *program
    id: plant
    main: ./docs/examples/plant
    binary: plant

archives:
  - name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, docs/*.md, docs/*.png, docs/*.gif, docs/reference/*.md, docs/examples/*.yaml, docs/examples/*.csv]

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ incpatch .Version }}-{{ .ShortCommit }}"

changelog:
  disable: true
