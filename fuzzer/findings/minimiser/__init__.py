"""Makes a finding small while it keeps its kind and its signature."""
