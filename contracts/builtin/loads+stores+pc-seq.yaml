version: 1
name: loads+stores+pc-seq
description: Program counters, branch outcomes, and load and store addresses.
observation:
  - pc
  - mem
  - expose: outcome
execution: [seq]
