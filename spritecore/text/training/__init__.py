"""How weights.npz is made: `python -m spritecore.text.training --help`."""
