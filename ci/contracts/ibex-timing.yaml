version: 1
name: ibex-timing
description: Inferred for ibex RV32M=1, observing timing, and leaving out faults.
  It survived 103,006 executions, which is evidence and not proof.
observation:
- {expose: pc}
- expose: outcome
  of: [branch]
- expose: address
  of: [lw, sw]
  property: zero
  mask: 3
- expose: address
  of: [lh, lhu, sh]
  property: alignment
- expose: rs2
  of: [division]
  property: zero
- expose: rs2
  of: [mul]
  property: bit-length
execution: [seq]
window: 32
nesting: 1
btb_targets: any
rsb_targets: any
shadow_stack: false
forwarding: window
