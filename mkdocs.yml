# `make docs` builds this. The pages and their order come from tools/website/contents.py.
site_name: refsvm
site_description: Support vector machines that prove their answers
use_directory_urls: false

theme:
  name: material
  font: false # The theme would fetch its fonts from the network.
  features: [content.code.copy, navigation.footer, navigation.tabs, navigation.sections]
  palette:
    primary: blue grey

hooks: [tools/website/contents.py, tools/website/maths.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_if_no_docstring: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The anchors that GitHub makes, so that one link serves both.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
