"""What lies behind every sprite: the camera's motion, and the plate."""
