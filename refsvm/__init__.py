"""Support vector machines that prove their answers."""
