"""Work that needs the core, written as generators that yield its command lines (see bridge/runner.py).

The user goes on working while the core runs, and an undo frees every datablock. So nothing of Blender's is used
across a `yield`: it is looked up again afterwards.
"""
