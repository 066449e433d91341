"""Other libraries' models, restated as refsvm problems and models."""
