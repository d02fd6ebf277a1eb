project = "Inclusions"
root_doc = "contents"
source_suffix = ".txt"
include_patterns = ["contents.txt", "guide/**", "api/*", "folder"]
exclude_patterns = ["guide/secret.txt"]
