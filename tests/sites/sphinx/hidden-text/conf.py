project = "Hidden text"
extensions = ["myst_parser", "sphinx.ext.todo", "sphinx.ext.ifconfig", "sphinx.ext.doctest"]
myst_enable_extensions = ["colon_fence"]
exclude_patterns = ["parts"]
tags.add("public")
