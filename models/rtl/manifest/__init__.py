"""What a manifest says of a design, and the interface that it must come to."""
