project = "Folder addresses"
