# Design mode: a front end judged by taste. A tidy but anonymous design fails here.
target: 8
rubrics:
  design-quality: { weight: 4, threshold: 6 }
  originality: { weight: 4, threshold: 5 }
  craft: { weight: 1.5 }
  functionality: { weight: 1.5 }
