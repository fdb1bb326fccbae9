version: 1
name: lines
description: ''
observation:
- {expose: pc}
- {expose: target}
- {expose: outcome}
- {expose: address, property: line}
execution: [seq]
window: 32
nesting: 1
btb_targets: any
rsb_targets: any
shadow_stack: false
forwarding: window
