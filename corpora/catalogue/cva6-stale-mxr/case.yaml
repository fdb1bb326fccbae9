version: 2
description: An execute-only page stays readable once MXR is cleared.
expected:
  cva6: architectural
