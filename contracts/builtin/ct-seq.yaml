version: 1
name: ct-seq
description: Constant time, with no speculation.
observation:
  - loads+stores+pc
  - {expose: operands, of: [division]}
execution: [seq]
