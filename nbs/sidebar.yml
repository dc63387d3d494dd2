website:
  sidebar:
    contents:
      - index.ipynb
      - section: Tutorials
        contents: tutorials/*
      - section: Components
        contents: components/*
      - architecture.ipynb
      - performance.ipynb
      - section: Python interface
        contents: api/*
      - section: Command line
        contents: cli/*
      - section: Diagnosis
        contents: diagnosis/*
      - section: Jobs
        contents: jobs/*
      - section: Lab
        contents: lab/*
      - section: Internals
        contents:
          - section: Core
            contents: core/*
          - section: Inputs
            contents: inputs/*
          - section: Graphs
            contents: graphs/*
          - section: Backends
            contents: backends/*
          - section: Engine
            contents: engine/*
          - section: Families
            contents: families/*
          - section: Porting
            contents: porting/*
      - contributing.ipynb
