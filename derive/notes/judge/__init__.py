"""The third pass: give each relation its role, and each step its verdict."""
