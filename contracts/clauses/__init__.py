"""The execution clauses. A module has one, as its `CLAUSE`."""
