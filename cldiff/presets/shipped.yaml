# The recipe of the weights inside the package, for the scans in a folder named `paintings`. It downloads a ResNet-18.
# The predictors go on from those of CLDiff 0.1, in a folder named `start`; docs/model-card.md says how to get them.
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
    texture: 0.5
  predict: {steps: 1200, batch: 12, patch: 32, rate: 0.0005, candidates: 4}
  colour: {steps: 1500, batch: 12, patch: 32, rate: 0.004, candidates: 32}
  diffuse: {steps: 200, batch: 4, patch: 32, rate: 0.003}
  polish: {steps: 5000, batch: 4, patch: 32, rate: 0.0015, perceptual: 2, fidelity: 0.5, adversarial: 0.35}
  degraded: 0.5
  harsh: 0.03
  validations: 3
evaluate: {lpips: true}
