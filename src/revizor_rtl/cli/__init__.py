"""The `revizor` command."""
