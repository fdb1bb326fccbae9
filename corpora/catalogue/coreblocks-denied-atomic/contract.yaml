version: 1
name: arch-seq
description: Constant time, every loaded value and the initial registers.
observation:
- {expose: pc}
- {expose: target}
- {expose: address}
- {expose: outcome}
- expose: rs1
  of: [division]
- expose: rs2
  of: [division]
- expose: result
  of: [load, atomic]
- {expose: registers}
execution: [seq]
window: 32
nesting: 1
btb_targets: any
rsb_targets: any
shadow_stack: false
forwarding: window
