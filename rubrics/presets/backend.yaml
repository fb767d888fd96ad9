# An API with no pages, so nothing is scored on looks.
target: 6.5
rubrics:
  product-depth:
  functionality: { weight: 4 }
  code-quality: { weight: 2 }
  usability:
