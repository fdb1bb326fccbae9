version: 2
description: An execute-only page stays readable once MXR is cleared.
expected:
  blackparrot: architectural
