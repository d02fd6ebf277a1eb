exclude:
  - internal/
  - top.md
  - temp
  - "*.bak.md"
  - notes/*.md
  - /rooted.md
  - "**/secret.md"
  - "{a,b}.md"
  - both.md
include:
  - _pages
  - .well-known
  - internal/open.md
  - both.md
defaults:
  - values: {layout: default}
  - scope: {path: staff}
    values: {published: false}
  - scope: {path: staff/public}
    values: {published: true}
  - scope: {path: "teams/*/private"}
    values: {published: false}
  - scope: {path: typed, type: posts}
    values: {published: false}
