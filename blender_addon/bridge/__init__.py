"""Talks to the core: its command line, its messages and its result folder. Never imports bpy."""
