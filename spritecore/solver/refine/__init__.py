"""Better textures and poses for the layers that there are."""
