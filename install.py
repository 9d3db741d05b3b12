#!/usr/bin/env python3
"""Set up Sprite Decompose: the core in an environment of its own, and the extension in Blender.

It needs only the standard library, never changes Blender's Python, and can be run again. See docs/install.md.
"""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Blender's Python can run in isolated mode, which leaves a script's folder off the path.
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    from installer.command import main

    sys.exit(main())
