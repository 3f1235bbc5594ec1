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
      - file: book/exact
      - file: book/flow
      - file: book/trust
  - caption: III. Results
    chapters:
      - file: book/reproduced
      - file: book/sign
  - caption: Appendix
    chapters:
      - file: book/scorecard
      - file: book/fit
      - file: book/performance
      - file: book/building
      - file: book/this-build
      - file: book/bibliography
