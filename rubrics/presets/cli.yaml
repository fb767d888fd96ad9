# A command-line program, so nothing is scored on looks.
target: 6.5
rubrics:
  product-depth:
  functionality:
  code-quality: { weight: 2 }
  usability: { weight: 3 }
