version: 1
name: sct-jasmin
description: Jasmin's speculative constant time. An access outside its object exposes all memory.
observation:
  - ct
execution: [cond, bpas]
window: 64
nesting: 64
shadow_stack: true
forwarding: write-buffer
object_bounds: true
