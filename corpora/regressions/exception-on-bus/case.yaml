version: 1
description: An access past a trap shows on the bus.
expected:
  baseline: leak
  baseline-buses: leak
  no-spec: clean
