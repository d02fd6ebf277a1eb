site:
  url: https://site.example
content:
  sources:
  - url: .
    branches: HEAD
    start_paths: docs, common
asciidoc:
  extensions: ['@asciidoctor/tabs']
  attributes:
    hard: MARKHARD
    soft: MARKSOFTOFPLAYBOOK@
    softer: MARKSOFTEROFPLAYBOOK@
    never: ~
    unless-asked: false
    edition: 3
