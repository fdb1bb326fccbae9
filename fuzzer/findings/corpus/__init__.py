"""Regression corpora: stored findings with expected verdicts, to replay on any design."""
