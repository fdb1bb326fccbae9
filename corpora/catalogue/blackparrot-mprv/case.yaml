version: 2
description: A store with a user's rights writes a supervisor's page.
expected:
  blackparrot: architectural
