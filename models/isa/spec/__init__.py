"""The instruction set as data. Each instruction is written once, in a file of `extensions/`."""
