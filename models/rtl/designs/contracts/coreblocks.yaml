version: 1
name: coreblocks
description: Inferred for coreblocks, observing bus, timing, and leaving out faults.
  It survived 31,429 executions, which is evidence and not proof. The clause on returns
  was added from the core's source.
observation:
- {expose: pc}
- expose: outcome
  of: [branch]
- expose: address
  of: [load, store]
execution: [cond, btb, rsb, sls]
window: 128
nesting: 16
btb_targets: address-taken # its BTB's tags are whole addresses
rsb_targets: call-sites
shadow_stack: false
forwarding: window
passes_fences: true
