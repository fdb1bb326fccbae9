version: 1
name: ct-cond
description: Constant time, also down the wrong side of each conditional branch.
observation:
  - ct
execution: [cond]
