"""The derivation pages: how they are made from the proofs, and how a terminal shows them.

`contents.toml` lists the pages, `prose/` holds what is written for each, and `book.write_up` adds
everything that comes from the code.
"""
