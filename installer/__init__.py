"""What install.py does. Standard library only, and Python 3.9 on, because that is what macOS comes with."""
