site_name: Addresses
site_url: https://example.com/manual/
plugins:
  - awesome-pages
  - redirects:
      redirect_maps:
        moved.md: index.md
