# The recipe of the weights inside the package, for the scans in a folder named `paintings`. It downloads a ResNet-18.
# The predictors go on from earlier ones, in a folder named `start`; docs/model-card.md says how to get them.
extends: paintings
augment: {tiles: 48, native: 0.3, bold: 0.15}
scales: [2, 4]
train:
  start_from: start/x{scale}.safetensors
  reuse: predictor
  network:
    widths: [48, 96]
    blocks: [2, 4]
    refiner_widths: [16, 32, 64]
    refiner_blocks: [1, 1, 2]
    sampling_steps: 1
    texture: 0.45
    temperature: 0.8
  predict: {steps: 0}
  colour: {steps: 3000, batch: 12, patch: 32, rate: 0.003, candidates: 32, seals: 3}
  diffuse: {steps: 200, batch: 4, patch: 32, rate: 0.003}
  polish: {steps: 7500, batch: 4, patch: 32, rate: 0.0015, perceptual: 4, fidelity: 1.3, adversarial: 0.6, spectral: 0.6}
  degraded: 0.5
  harsh: 0.03
  validations: 5
evaluate: {lpips: true}
