"""What the commands do, as functions. Each returns what its command's `--json` prints."""
