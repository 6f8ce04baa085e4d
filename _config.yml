title: Every Step
author: ""
copyright: ""
only_build_toc_files: true
exclude_patterns: [".*", "*.md", benchmarks, build, code, dist, docs, tests, tools, venv]

execute:
  # everystep.book.site.extension runs the notebooks. Jupyter Book's own modes would publish old
  # outputs after a change to the package.
  execute_notebooks: "off"
  stderr_output: remove

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, smartquotes]

sphinx:
  extra_extensions:
    - sphinx.ext.mathjax
    - everystep.book.site.extension
  config:
    language: en
    include_patterns: ["chapters/**"]
    html_show_copyright: false
    html_use_index: false
    html_domain_indices: false
    toc_object_entries: false
    myst_heading_anchors: 3
    nb_ipywidgets_js: {}
    nb_merge_streams: false
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    mathjax3_config:
      tex:
        inlineMath: [["\\(", "\\)"], ["$", "$"]]
    html_context:
      default_mode: auto
    html_theme_options:
      navbar_persistent: []
      home_page_in_toc: true
      search_bar_text: "Search, or a number: 5.13"
      use_download_button: false
      use_fullscreen_button: false
      footer_content_items: []
      pygments_light_style: a11y-high-contrast-light
      pygments_dark_style: github-dark
