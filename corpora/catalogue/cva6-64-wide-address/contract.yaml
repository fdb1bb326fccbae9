version: 1
name: ct-ni
description: The actor named observer may learn its own data, and of the others only
  what ct-seq exposes.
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
observer_data: true
