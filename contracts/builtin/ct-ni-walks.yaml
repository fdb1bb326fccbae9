version: 1
name: ct-ni-walks
description: As ct-ni, but an access on a wrong path may start a page walk, which exposes its page.
observation:
  - pc
  - outcome
  - {expose: address, wrong_paths: false}
  - {expose: address, mask: 0xfffff000}
  - {expose: operands, of: [division], wrong_paths: false}
execution: [cond, btb, rsb]
btb_targets: address-taken
rsb_targets: call-sites
observer_data: true
