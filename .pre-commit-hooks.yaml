- id: provenfit-check
  name: provenfit check
  description: Find the wrong line in least-squares notes.
  entry: provenfit check
  language: python
  files: (?i)\.(md|markdown|mdx|qmd|rmd|rst|tex|rnw|ipynb)$
