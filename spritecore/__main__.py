"""`python -m spritecore`."""

from spritecore.cli import main

main()
