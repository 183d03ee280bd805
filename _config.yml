title: Feature learning as a spectral flow
author: the authors of these notes, after a talk by Cyril Furtlehner
copyright: "2027"

only_build_toc_files: true
exclude_patterns: [".*", "_build", "dist", "lib", "tests", "tools", "**/.ipynb_checkpoints"]

execute:
  execute_notebooks: force
  timeout: 600
  stderr_output: error

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

html:
  use_multitoc_numbering: false

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline
  local_extensions:
    book_hooks: book/_ext
  recursive_update: true
  config:
    autodoc_member_order: bysource
    autodoc_typehints: none
    default_role: code
    html_context: {default_mode: auto}
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [explorer.js]
    html_theme_options:
      navbar_persistent: []
    myst_heading_anchors: 3
    napoleon_attr_annotations: false
    napoleon_use_ivar: true
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_merge_streams: true
