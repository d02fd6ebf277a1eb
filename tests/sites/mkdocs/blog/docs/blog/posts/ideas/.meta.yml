draft: true
