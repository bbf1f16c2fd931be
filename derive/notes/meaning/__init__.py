"""The second pass: settle what each symbol and each formula means."""
