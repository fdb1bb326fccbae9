version: 2
description: An atomic operation that is denied traps as a load, where it should trap
  as a store.
expected:
  coreblocks-full: architectural
