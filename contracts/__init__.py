"""What a contract is: an observation clause, execution clauses, and their bounds."""
