version: 1
name: vexriscv-linux
description: Inferred for vexriscv-linux, observing bus, timing, cache, and leaving
  out faults, privilege, paging, interrupts. It survived 103,183 executions, which
  is evidence and not proof.
observation:
- {expose: pc}
- expose: outcome
  of: [branch]
- expose: address
  of: [atomic]
  mask: 4294967292
- expose: address
  of: [load, store]
execution: [seq]
window: 32
nesting: 1
btb_targets: any
rsb_targets: any
shadow_stack: false
forwarding: window
