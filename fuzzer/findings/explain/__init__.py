"""Why a finding leaks, and the pages that show it."""
