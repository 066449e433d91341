"""Coq as a second opinion: on the lecture's theorems, and on certificates. It is optional."""
