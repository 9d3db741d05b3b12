# These run in each bpy's own Python, which test_releases.py starts.
collect_ignore = ["inside"]
