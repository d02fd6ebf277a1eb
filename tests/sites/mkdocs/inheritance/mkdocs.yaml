INHERIT: shared/base.yml
site_name: Inheritance
exclude_docs: |
  child.md
plugins:
  exclude:
    regex:
      - by-regex
