site_name: Blog
theme:
  name: material
  font: false
plugins:
  - meta
  - blog:
      archive: false
      categories: false
      draft_if_future_date: true
  - blog:
      blog_dir: news
      post_url_format: "{categories}/{file}"
      archive: false
      categories: false
