site_name: Anchors
markdown_extensions:
  toc:
    separator: _
    slugify: !!python/name:markdown.extensions.toc.slugify_unicode
