"""The software half of Cassandra: from a program to the tables that a Branch Trace Unit reads."""
