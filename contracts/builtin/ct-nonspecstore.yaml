version: 1
name: ct-nonspecstore
description: As ct-seq, but a store on a wrong path exposes nothing. Add clauses, as in ct-nonspecstore-cond.
observation:
  - pc
  - outcome
  - {expose: address, of: [load, atomic]}
  - {expose: address, of: [store], wrong_paths: false}
  - {expose: operands, of: [division]}
