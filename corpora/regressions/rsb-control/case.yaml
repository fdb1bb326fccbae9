version: 1
description: A branch past a mispredicted return exposes its outcome.
expected:
  baseline: leak
  no-spec: clean
  picorv32 BARREL_SHIFTER=1: clean
