"""The one definition of how a scene becomes frames."""
