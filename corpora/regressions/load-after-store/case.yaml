version: 1
description: A load is slower just after a store to its own word, so more than the
  line shows.
observers:
- timing
expected:
  baseline: clean
  no-spec: clean
  picorv32: clean
  vexriscv: leak
