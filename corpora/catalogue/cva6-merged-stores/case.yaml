version: 2
description: The write buffer merges stores to one word, so their time shows whether
  their addresses meet.
observers:
- timing
expected:
  cva6: leak
