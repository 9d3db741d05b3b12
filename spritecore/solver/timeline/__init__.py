"""The clip in time: decoding it once, its shots, and which frames are worked on."""
