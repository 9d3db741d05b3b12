"""Split a sprite into parts that keep its motion, and merge sprites that move together."""
