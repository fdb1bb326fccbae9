version: 2
description: A load from an address that is not canonical has an access fault, and
  no page fault.
expected:
  cva6-64: architectural
