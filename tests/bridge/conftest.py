from pathlib import Path

import blender_addon

# The add-on's `model` is a link to the core's, which Git on Windows checks out as a plain file.
blender_addon.__path__.append(str(Path(__file__).parents[2] / "spritecore"))
