"""What the site computes when it is built: theorem pages, figures, numbers and math."""
