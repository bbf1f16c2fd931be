site_name: provenfit
site_description: Least squares, proved for every N and solved to the last bit
site_url: !ENV [SITE_URL, null]
copyright: provenfit is free software, under the MIT licence.
strict: true

theme:
  name: material
  font: false
  logo: assets/logo.svg
  favicon: assets/logo.svg
  features:
    - content.code.copy
    - content.tabs.link
    - navigation.footer
    - navigation.indexes
    - navigation.prune
    - navigation.tabs
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/weather-night, name: Switch to dark mode }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/weather-sunny, name: Switch to light mode }

extra:
  generator: false
  repository: !ENV [REPO_URL, ""]

extra_css:
  - assets/katex/katex.min.css
  - assets/theme.css
  - assets/proofs.css
  - assets/tools.css

extra_javascript:
  - assets/site.js

exclude_docs: |
  /hooks.py
  /sitegen/
  /measured/
  /examples/
  __pycache__/

hooks:
  - docs/hooks.py

plugins:
  - search:
      separator: '[\s\-–,;:!=()\[\]"/]+|\.(?!\d)|[''’]s\b'
      fields: { tags: { boost: 1000 } } # As much as a title.
  - provenfit:
      exclude: [theorems/*]
  - mkdocs-jupyter:
      include: ["learn/*.ipynb"]
      execute: true
      execute_ignore: ["hvac.ipynb"]
      allow_errors: false
      cache: false
      kernel_name: python3
      include_source: true
      ignore_h1_titles: true
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_section_style: list
            extensions: [docs/sitegen/docstrings.py]
            filters: ["!^_"]
            line_length: 80
            members_order: source
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_source: false

markdown_extensions:
  - admonition
  - attr_list
  - def_list
  - footnotes
  - md_in_html
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.details
  - pymdownx.highlight: { pygments_lang_class: true }
  - pymdownx.snippets: { base_path: [docs, .], check_paths: true }
  - pymdownx.superfences
  - pymdownx.tabbed: { alternate_style: true }
  - smarty: { smart_dashes: false, smart_ellipses: false }
  - toc: { permalink: true, toc_depth: 3 }

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Learn:
      - 1. The idea: learn/idea.md
      - 2. Playground: learn/playground.md
      - 3. Five numbers: learn/moments.md
      - 4. The best line: learn/line.md
      - 5. What is left over: learn/error.md
      - 6. Curves and matrices: learn/matrix.md
      - 7. Changing the loss: learn/variants.md
      - 8. How sure is the line?: learn/sampling.md
      - 9. Why least squares is best: learn/best.md
      - 10. Leverage and outliers: learn/leverage.md
      - 11. Height from a femur: learn/femur.ipynb
      - 12. Heating and cooling: learn/hvac.ipynb
      - 13. Proved is not accurate: learn/floats.md
      - 14. Find the slip: learn/slip.md
  - Checker: checker.md
  - Theorems:
      - theorems/index.md # docs/hooks.py adds a page for each theorem.
  - Guides:
      - guides/index.md
      - Fit in Python: guides/fit.md
      - Errors, tests and formulas: guides/analyse.md
      - Fit a table: guides/table.md
      - Check your notes: guides/check.md
      - Prove a claim: guides/prove.md
      - Derive your own model: guides/model.md
      - Test a solver: guides/crosscheck.md
  - Reference:
      - What "proved" means: reference/proved.md
      - Notation the checker reads: reference/notation.md
      - The exact solver: reference/exact-solver.md
      - Speed: reference/speed.md
      - Cross-check results: reference/crosscheck.md
      - Generated code: reference/code.md
      - "API: numeric": reference/numeric.md
      - "API: derive": reference/derive.md
      - Architecture: reference/architecture.md
      - How this site is built: reference/site.md
