"""Code generated from the theorems by `provenfit generate`. Do not edit it."""
