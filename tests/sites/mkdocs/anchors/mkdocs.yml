site_name: Anchors
markdown_extensions:
  - attr_list
