"""Between a result and a Blender scene, in both directions. The only place that knows both sets of axes."""
