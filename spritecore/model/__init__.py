"""What a clip, a box and a scene are, what a scene shows on a frame, and how it is stored.

The Blender add-on ships a copy of this package. So it imports only numpy (1.26 or 2), and itself by relative names.
"""
