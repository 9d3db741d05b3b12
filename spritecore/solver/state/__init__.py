"""What the solver knows so far. All of it is immutable: a trial is a new `Stack`, which is kept or dropped."""
