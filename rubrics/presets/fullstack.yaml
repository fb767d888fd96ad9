# A web app with a server and stored data.
target: 6.5
rubrics:
  product-depth:
  functionality:
  design-quality:
  originality:
  craft:
  code-quality:
  usability:
