website:
  sidebar:
    contents:
      - text: Start
        href: index.ipynb
      - section: Tutorials
        contents: tutorials/*
      - section: Components
        contents:
          - text: Overview
            href: components/00_public.ipynb
          - components/01_kv_cache.ipynb
          - components/02_masks.ipynb
          - components/03_guidance.ipynb
          - components/06_windows.ipynb
          - components/04_positions.ipynb
          - components/09_codebook.ipynb
          - section: More components
            contents:
              - components/05_mrope.ipynb
              - components/07_sampling.ipynb
              - components/08_grammar.ipynb
              - auto: components/1*.ipynb
              - auto: components/2*.ipynb
              - auto: components/3*.ipynb
          - section: Explorers and the playground
            contents: [lab/10_explorers.ipynb, lab/15_model_explorers.ipynb, lab/18_inside_explorers.ipynb, lab/16_playground.ipynb]
          - section: CPU kernels
            contents: kernels/*
      - section: Experiments
        contents: experiments/*
      - reference/01_python.ipynb
      - reference/02_command_line.ipynb
      - glossary.ipynb
      - models.ipynb
      - performance.ipynb
      - architecture.ipynb
      - contributing.ipynb
      - changelog.qmd
      - section: Internals # search.html ranks the pages under this name last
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
              - section: Qwen2-VL
                contents: families/qwen2_vl/*
              - section: Qwen2.5-VL
                contents: families/qwen_vl/*
              - section: Qwen3-VL
                contents: families/qwen3_vl/*
              - section: Qwen3.5
                contents: families/qwen3_5/*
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
              - section: Qualcomm
                contents: vendors/qualcomm/*
              - section: Florence-2's public files
                contents: vendors/florence_onnx/*
          - section: Python interface
            contents: api/*
          - section: Lab
            contents:
              - auto: lab/0*.ipynb
              - lab/11_full_size.ipynb
              - lab/13_tiny_florence.ipynb
              - lab/17_photo_form.ipynb
              - auto: lab/2*.ipynb
          - section: Diagnosis
            contents: diagnosis/*
          - section: Jobs
            contents: jobs/*
          - section: Server
            contents: server/*
          - section: Command line
            contents: cli/*
          - section: For the tests and this site
            contents: fixtures/*
