version: 2
description: An illegal instruction clears mtvec, so the next trap never arrives.
expected:
  blackparrot: hang
