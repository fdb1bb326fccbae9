"""The software half of Libra: balancing secret-dependent regions, and folding them."""
