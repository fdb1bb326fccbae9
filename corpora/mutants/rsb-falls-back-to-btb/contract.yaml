version: 1
name: sct
description: Speculative constant time, on hardware with landing pads and a shadow
  stack.
observation:
- {expose: pc}
- {expose: target}
- {expose: address}
- {expose: outcome}
- expose: rs1
  of: [division]
- expose: rs2
  of: [division]
execution: [cond, bpas, btb, rsb]
window: 64
nesting: 64
btb_targets: landing-pads
rsb_targets: call-sites
shadow_stack: true
forwarding: since-fence
