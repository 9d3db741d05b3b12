"""Plain data: what a clip, a box and a scene are. Imports numpy at most."""
