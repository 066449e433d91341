"""How derivations/ is made.

`derivations/contents.toml` lists the pages, `prose/` holds what is written for each, and
`pages.write_up` adds everything that comes from the code.
"""
