"""What Verilator's syntax tree says of a design: its ports, and what each signal depends on."""
