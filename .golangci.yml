version: "2"
run:
  tests: true
  allow-serial-runners: true
linters:
  default: standard
  enable: [depguard, errorlint, misspell, unconvert, nolintlint]
  settings:
    # Data flows one way: bpf, sampler -> collector -> recording -> analyze -> render.
    # Each rule lists what a stage may import of this module. Tests may import anything.
    depguard:
      rules:
        product:
          list-mode: lax
          files: ["!${base-path}/test/**", "!**/tiertest/**", "!$test"]
          deny:
            - {pkg: lull/test/, desc: only tests use the test rigs}
        # The data model is all that the two halves share.
        recording:
          list-mode: lax
          files: ["${base-path}/recording/**", "!$test"]
          allow: [lull/recording]
          deny:
            - {pkg: lull/, desc: against the flow of data}
        # Every stage may format and parse text.
        text:
          list-mode: lax
          files: ["${base-path}/internal/text/**", "!$test"]
          allow: [lull/recording, lull/internal/text/]
          deny:
            - {pkg: lull/, desc: against the flow of data}
            - {pkg: os, desc: this package is pure}
            - {pkg: net, desc: this package is pure}
            - {pkg: syscall, desc: this package is pure}
            - {pkg: golang.org/x/sys, desc: this package is pure}
        # Samplers and tiers know nothing of each other.
        sampler:
          list-mode: lax
          files: ["${base-path}/sampler/**", "!$test"]
          allow: [lull/recording, lull/internal/text/, lull/internal/fileproxy, lull/sampler]
          deny:
            - {pkg: lull/, desc: against the flow of data}
        tier:
          list-mode: lax
          files: ["${base-path}/bpf/**", "${base-path}/collector/internal/**", "!**/tiertest/**", "!$test"]
          allow: [lull/recording, lull/internal/text/, lull/internal/fileproxy, lull/bpf, lull/collector/internal/]
          deny:
            - {pkg: lull/, desc: against the flow of data}
        # A recording holds facts, and no verdicts.
        collector:
          list-mode: lax
          files: ["${base-path}/collector/**", "!**/tiertest/**", "!$test"]
          allow: [lull/recording, lull/internal/text/, lull/internal/fileproxy, lull/collector, lull/sampler, lull/bpf]
          deny:
            - {pkg: lull/, desc: against the flow of data}
        # These make a recording of something else.
        recording-filters:
          list-mode: lax
          files: ["${base-path}/internal/importer/**", "${base-path}/internal/join/**", "${base-path}/internal/redact/**", "!**/importertest/**", "!$test"]
          allow: [lull/recording, lull/internal/text/, lull/analyze/cause, lull/analyze/classify, lull/internal/fact, lull/internal/importer, lull/internal/redact]
          deny:
            - {pkg: lull/, desc: against the flow of data}
        # Analysis is a function of recordings.
        analyze:
          list-mode: lax
          files: ["${base-path}/analyze/**", "${base-path}/internal/ladder/**", "${base-path}/internal/fact/**", "${base-path}/internal/tunable/**", "!$test"]
          allow: [lull/recording, lull/internal/text/, lull/internal/fact, lull/internal/tunable, lull/analyze]
          deny:
            - {pkg: lull/, desc: against the flow of data}
            - {pkg: os, desc: this package is pure}
            - {pkg: net, desc: this package is pure}
            - {pkg: syscall, desc: this package is pure}
            - {pkg: golang.org/x/sys, desc: this package is pure}
        # Renderers measure nothing.
        render:
          list-mode: lax
          files: ["${base-path}/internal/render/**", "!$test"]
          allow: [lull/recording, lull/internal/text/, lull/analyze, lull/internal/fact, lull/internal/ladder, lull/internal/render]
          deny:
            - {pkg: lull/, desc: against the flow of data}
        experiment:
          list-mode: lax
          files: ["${base-path}/internal/experiment/**", "!$test"]
          deny:
            - {pkg: lull/internal/daemon, desc: experiments run without a daemon}
            - {pkg: lull/internal/render, desc: the command renders what an experiment records}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
