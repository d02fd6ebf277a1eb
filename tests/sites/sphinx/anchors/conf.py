project = "Anchors"
extensions = ["myst_parser"]
