"""Check a result and export it into the next version folder, with pyblish. See docs/publishing.md."""
