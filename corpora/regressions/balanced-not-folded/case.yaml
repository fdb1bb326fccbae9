version: 1
description: Two balanced ways that are not folded lie at different addresses.
expected:
  libra: leak
  no-spec: leak
