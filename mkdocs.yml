# `make docs` builds this. The pages and their order come from tools/website/contents.py.
site_name: refsvm
site_description: Support vector machines that prove their answers
use_directory_urls: false

theme:
  name: material
  font: false # The theme would fetch its fonts from the network.
  features: [content.code.copy, navigation.footer, navigation.tabs, navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
      toggle: { icon: material/weather-night, name: Use the dark theme }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey
      toggle: { icon: material/weather-sunny, name: Use the light theme }

hooks:
  - tools/website/contents.py
  - tools/website/course.py
  - tools/website/maths.py
  - tools/website/samples.py
  - tools/website/search.py

plugins:
  - search:
      separator: '[\s\-,:;()]+|\.(?!\d)'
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
  - md_in_html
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
