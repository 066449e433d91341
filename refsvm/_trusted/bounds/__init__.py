"""What a witness proves about the optimum."""
