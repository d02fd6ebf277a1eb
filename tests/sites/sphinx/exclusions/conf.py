project = "Exclusions"
templates_path = ["_templates"]
html_static_path = ["_static"]
html_extra_path = ["extra"]
exclude_patterns = [
    "internal",
    "top.rst",
    "**/secret.rst",
    "notes/*.rst",
    "**.bak.rst",
    "slash/",
    "./dotted.rst",
    "v[0-9].rst",
    "draft-?.rst",
    "{a,b}.rst",
    "stem",
]
