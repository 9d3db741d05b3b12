"""From solved layers to a scene, with what the user should know of it."""
