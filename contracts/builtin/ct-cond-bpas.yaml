version: 1
name: ct-cond-bpas
description: ct-cond, and loads that bypass earlier stores.
observation:
  - ct
execution: [cond, bpas]
