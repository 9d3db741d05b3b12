"""The files that users keep: result folders and boxes. See docs/result-format.md."""
