version: 2
description: A branch on a wrong path resolves, and sends fetch its way.
expected:
  coreblocks: leak
