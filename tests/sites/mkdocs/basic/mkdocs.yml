site_name: Lantern
site_url: https://example.com/
theme:
  name: material
  custom_dir: overrides
  font: false
markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
