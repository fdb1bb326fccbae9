version: 1
name: pc-seq
description: Program counters.
observation:
  - expose: pc
  - expose: target
execution: [seq]
