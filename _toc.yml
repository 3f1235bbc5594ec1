format: jb-book
root: book/index
parts:
  - caption: I. The lens
    chapters:
      - file: book/lens
      - file: book/data
  - caption: II. The diffusion lens
    chapters:
      - file: book/wiener
      - file: book/model
  - caption: III. Results
    chapters:
      - file: book/reproduced
      - file: book/sign
  - caption: Appendix
    chapters:
      - file: book/scorecard
      - file: book/building
      - file: book/this-build
      - file: book/bibliography
