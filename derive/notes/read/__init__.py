"""Find the math in files of notes, and turn it into tokens that keep their places."""
