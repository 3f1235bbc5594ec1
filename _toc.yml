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
  - caption: Appendix
    chapters:
      - file: book/building
      - file: book/this-build
      - file: book/bibliography
