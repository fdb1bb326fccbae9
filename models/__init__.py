"""The two things that a test case runs on: the ISA model and the RTL."""
