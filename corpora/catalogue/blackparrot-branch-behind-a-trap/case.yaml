version: 2
description: A branch behind a load that faults still sends fetch its way.
expected:
  blackparrot: leak
