"""The Lift step: make the finished scene show what its source shows, on every frame.

What the sprites get wrong becomes their touch-ups. What they leave unexplained stays in a video beneath them.
"""
