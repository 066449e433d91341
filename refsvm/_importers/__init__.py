"""Other libraries' models, each read into an `Imported`. `_api/audit.py` judges those."""
