version: 1
name: mem-seq
description: Load and store addresses.
observation:
  - expose: address
execution: [seq]
