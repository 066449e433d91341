"""Which solver and which precision to try next. Nothing here is trusted."""
