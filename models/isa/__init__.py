"""RV32IM programs: their instructions, loading, linking, and the Unicorn leakage model."""
