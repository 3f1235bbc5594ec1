# conda-forge has no distrax, so pip installs the project and what pyproject.toml lists.
name: lenslib
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - --editable .[book]
