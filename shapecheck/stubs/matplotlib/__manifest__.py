inert = ["matplotlib"]
