# scripts/stage_site.py puts this file at the top of _proc, and writes sidebar.yml beside it.
project:
  type: website
  output-dir: _docs
  render: ["*.md", "nbs/**/*.ipynb"]

execute:
  enabled: false

format:
  html:
    theme: [default, site.scss]
    from: markdown+lists_without_preceding_blankline+gfm_auto_identifiers
    html-math-method: mathml  # drawn by the browser itself, so it needs no network
    highlight-style: a11y
    toc: true
    tbl-colwidths: false  # let the browser fit columns to their content
    grid:
      sidebar-width: 280px
      body-width: 900px
      margin-width: 220px

website:
  title: superseg
  description: Colour image segmentation that says how sure it is
  page-navigation: true
  search: true
  bread-crumbs: false
  sidebar:
    style: docked
    collapse-level: 1

metadata-files: [sidebar.yml]
