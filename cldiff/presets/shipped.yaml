# The recipe of the weights inside the package, for the scans in a folder named `paintings`. It downloads a ResNet-18.
# The predictors go on from those of CLDiff 0.1, in a folder named `start`; docs/model-card.md says how to get them.
extends: paintings
sources:
  paintings: {kind: folder, path: paintings}
  more-paintings: {kind: folder, path: more-paintings}
augment: {tiles: 64, native: 0.35, bold: 0.2}
scales: [2, 4]
pairs: {degraded: 2}
train:
  start_from: start/x{scale}.safetensors
  reuse: predictor
  network:
    widths: [48, 96]
    blocks: [2, 4]
    refiner_widths: [16, 32, 64]
    refiner_blocks: [1, 1, 2]
    sampling_steps: 1
    texture: 0.7
  predict: {steps: 4000, batch: 12, patch: 32, rate: 0.0007, candidates: 4}
  diffuse: {steps: 400, batch: 4, patch: 32, rate: 0.003}
  polish: {steps: 8000, batch: 4, patch: 32, rate: 0.0015, perceptual: 2, fidelity: 0.35, adversarial: 1}
  degraded: 0.5
  harsh: 0.03
  validations: 4
evaluate: {lpips: true}
