version: 1
name: cva5
description: Inferred for cva5, observing bus, timing, cache, and leaving out faults.
  A branch's outcome was added for the case cva5-branch. It is evidence and not proof.
observation:
- {expose: pc}
- expose: outcome
  of: [branch]
- expose: address
  of: [load, store]
- expose: rs1
  of: [divu, remu]
  property: bit-length
- expose: rs1
  of: [div, rem]
- expose: rs2
  of: [divu, remu]
  property: bit-length
- expose: rs2
  of: [div, rem]
execution: [seq]
window: 32
nesting: 1
btb_targets: any
rsb_targets: any
shadow_stack: false
forwarding: window
