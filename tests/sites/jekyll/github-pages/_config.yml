plugins:
  - jekyll-default-layout
  - jekyll-optional-front-matter
  - jekyll-readme-index
  - jekyll-redirect-from
include:
  - CONTRIBUTING.md
