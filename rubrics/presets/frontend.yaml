# An app that runs in the browser alone.
target: 6.5
rubrics:
  product-depth:
  functionality:
  design-quality: { weight: 3 }
  originality:
  craft: { weight: 2 }
  code-quality:
  usability:
