"""Programs and what surrounds them: instructions in order, policies, linking and ELF files."""
