permalink: pretty
collections_dir: content
collections:
  guides:
    output: true
  recipes:
    output: true
    permalink: /cook/:name/
  titled:
    output: true
    permalink: /:collection/:title:output_ext
  staff:
    output: false
  people: {}
exclude:
  - content/_guides/by-full-path.md
  - _guides/by-short-path.md
defaults:
  - values: {layout: default}
  - scope: {path: _guides/private, type: guides}
    values: {published: false}
  - scope: {path: _guides/private/open}
    values: {published: true}
  - scope: {path: "content/_guides/*/closed"}
    values: {published: false}
  - scope: {path: _recipes, type: guides}
    values: {published: false}
