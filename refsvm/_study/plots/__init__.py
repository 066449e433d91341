"""Pictures of a user's own solution or model. Matplotlib is imported only when one is drawn."""
