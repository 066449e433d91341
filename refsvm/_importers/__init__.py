"""Other libraries' models, read as a problem and a function. They judge nothing."""
