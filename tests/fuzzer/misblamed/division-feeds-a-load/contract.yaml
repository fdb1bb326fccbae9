version: 1
name: ct-seq
description: Constant time, with no speculation.
observation:
- {expose: pc}
- {expose: target}
- {expose: address}
- {expose: outcome}
- expose: rs1
  of: [division]
- expose: rs2
  of: [division]
execution: [seq]
window: 32
nesting: 1
btb_targets: any
rsb_targets: any
shadow_stack: false
forwarding: window
