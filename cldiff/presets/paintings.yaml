# Your own scans, in a folder named `paintings` in the workspace. Trains a small x4 model on a CPU.
sources:
  paintings: {kind: folder, path: paintings}
augment: {tiles: 96, bold: 0.25}
scales: [4]
train:
  network: {widths: [48, 64], blocks: [1, 2], refiner_widths: [16, 32], refiner_blocks: [1, 1]}
  predict: {steps: 6000, batch: 16, patch: 32, rate: 0.003, candidates: 4}
  diffuse: {steps: 1000, batch: 4, patch: 32, rate: 0.003}
  colour: {steps: 1000}
  degraded: 0.35
  harsh: 0.05
  validations: 4
variants:
  cldiff: {}
