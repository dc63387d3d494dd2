project:
  type: website

format:
  html:
    theme: cosmo
    css: styles.css
    include-after-body: search.html
    toc: true
    code-overflow: wrap
    grid:
      body-width: 920px

filters: [links.lua]

website:
  navbar:
    background: primary
    search: true
    right:
      - text: Version 0.1.0
        href: changelog.qmd
  sidebar:
    style: floating
    collapse-level: 1

metadata-files: [nbdev.yml, sidebar.yml]
