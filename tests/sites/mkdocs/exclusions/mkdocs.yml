site_name: Exclusions
nav:
  - index.md
exclude_docs: |
  # A comment.
  secret.md
  /top.md
  internal/
  !internal/open.md
  staff/*
  !staff/welcome.md
  api/**/private-*.md
  notes/*.md
  v[0-9].md
  {a,b}.md
  !.well-known/
draft_docs: |
  *_wip.md
  !ready_wip.md
  !secret.md
not_in_nav: |
  unlisted.md
plugins:
  - exclude:
      glob:
        - "tmp/*"
        - "*.bak.md"
        - folder
      regex: 'old-\d+'
