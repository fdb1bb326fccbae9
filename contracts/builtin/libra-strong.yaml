version: 1
name: libra-strong
description: libra-weak, and each slice's address, width and distance from a terminating level's end.
observation: [slice, level]
classes: libra-weak
blocklist: [system]
