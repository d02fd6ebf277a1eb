INHERIT: root.yml
docs_dir: pages
use_directory_urls: !ENV [LANTERN_DIRECTORY_URLS, false]
exclude_docs: |
  parent.md
plugins:
  awesome-nav: {}
  exclude:
    glob:
      - by-glob.md
