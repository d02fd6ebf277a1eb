project = "Addresses"
extensions = ["myst_parser"]
html_baseurl = "https://example.com/manual/"
