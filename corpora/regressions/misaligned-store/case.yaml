version: 1
description: PicoRV32 performs a misaligned store before it traps. Its manifest accepts
  that.
expected:
  no-spec: clean
  picorv32: clean
