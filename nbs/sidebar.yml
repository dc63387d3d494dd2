website:
  sidebar:
    contents:
      - index.ipynb
      - section: Tutorials
        contents: tutorials/*
      - section: Components
        contents: components/*
      - section: Kernels
        contents: kernels/*
      - section: Experiments
        contents: experiments/*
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
            contents:
              - auto: families/*.ipynb
              - section: Text models
                contents: families/text/*
              - section: SmolVLM
                contents: families/smolvlm/*
              - section: Janus
                contents: families/janus/*
              - section: Emu3
                contents: families/emu3/*
              - section: Qwen2.5-VL
                contents: families/qwen_vl/*
              - section: openPangu-VL
                contents: families/pangu_vl/*
              - section: InternVL
                contents: families/internvl/*
              - section: BART
                contents: families/bart/*
              - section: Florence-2
                contents: families/florence2/*
          - section: Porting
            contents: porting/*
          - section: Vendors
            contents:
              - auto: vendors/*.ipynb
              - section: Rockchip
                contents: vendors/rockchip/*
              - section: RKLLM
                contents: vendors/rkllm/*
              - section: AXERA
                contents: vendors/axera/*
              - section: Florence-2's public files
                contents: vendors/florence_onnx/*
          - section: Test checkpoints
            contents: fixtures/*
      - contributing.ipynb
