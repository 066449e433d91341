"""Untrusted: these propose witnesses, and only the checker says what they are worth."""
