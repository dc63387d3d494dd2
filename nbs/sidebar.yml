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
          - section: Reading a picture
            contents:
              - components/10_tiling.ipynb
              - components/13_internvl_tiling.ipynb
              - components/11_patches.ipynb
              - components/12_placeholders.ipynb
              - components/05_mrope.ipynb
              - components/18_pruning.ipynb
          - section: Choosing tokens
            contents:
              - components/07_sampling.ipynb
              - components/23_logits_processors.ipynb
              - components/14_beams.ipynb
              - components/17_drafts.ipynb
              - components/19_choices.ipynb
          - section: Answering in JSON
            contents:
              - components/20_schema.ipynb
              - components/24_json_scanner.ipynb
              - components/25_validation.ipynb
          - section: Generating a picture
            contents:
              - components/08_grammar.ipynb
              - components/34_jacobi.ipynb
          - section: Finding things in a picture
            contents:
              - components/16_locations.ipynb
              - components/21_boxes.ipynb
          - section: Running a decoder
            contents:
              - components/26_continuous_batching.ipynb
              - components/15_cross_cache.ipynb
              - components/35_recurrent_state.ipynb
              - components/22_shards.ipynb
          - section: Doing less inside the model
            contents:
              - components/32_merging.ipynb
              - components/33_skipping.ipynb
          - section: Quantising for an NPU
            contents:
              - components/27_static_scales.ipynb
              - components/28_smoothing.ipynb
              - components/29_rotations.ipynb
              - components/30_stored_prefix.ipynb
              - components/31_mixed_precision.ipynb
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
