"""What a certificate says, and whether its witness proves that."""
