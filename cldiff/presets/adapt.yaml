# The shipped x4 model, adapted in minutes to your scans in a folder named `paintings`.
extends: paintings
augment: {tiles: 32}
train:
  start_from: shipped
  predict: {steps: 600, batch: 12, patch: 32, rate: 0.0002}
  diffuse: {steps: 0}
  colour: {steps: 0}
  validations: 2
baselines: [bicubic, shipped]
