project = "Anchors"
extensions = ["myst_parser"]
myst_heading_anchors = 2
myst_enable_extensions = ["attrs_block"]
