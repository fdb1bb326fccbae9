"""From a user's file to a `Program`, by the compiler, the assembler and the linker, and back."""
