version: 1
name: pc-seq
description: Program counters.
observation:
- {expose: pc}
- {expose: target}
execution: [seq]
window: 32
nesting: 1
btb_targets: any
rsb_targets: any
shadow_stack: false
forwarding: window
