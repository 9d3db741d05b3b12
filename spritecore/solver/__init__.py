"""The steps of the solver. They touch no files, and `pipeline` alone decides their order."""
