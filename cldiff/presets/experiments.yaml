# The paper's comparisons and ablations, on the scans in a folder named `paintings`. Every variant gets the same
# pairs, seed and steps, on a budget for two cores. To add a published network, give its file under `checkpoints`.
extends: paintings
augment: {tiles: 16, bold: 0, seals: 0, recoloured: 0}
scales: [2, 4]
train:
  network: {widths: [24, 32], blocks: [1, 1], refiner_widths: [16, 32], refiner_blocks: [1, 1]}
  predict: {steps: 700, batch: 8, patch: 16, rate: 0.003, candidates: 1}
  diffuse: {steps: 300, batch: 8, patch: 16, rate: 0.003}
  colour: {steps: 0}
  degraded: 0
  harsh: 0
  validations: 1
variants:
  cldiff: {}
  no-attention: {network: {attention: none}}
  no-energy: {network: {attention: plain}}
  channel-only: {network: {attention: channel}}
  spatial-only: {network: {attention: spatial}}
  cldiff-seed1: {seed: 1}
  no-attention-seed1: {seed: 1, network: {attention: none}}
  cldiff-seed2: {seed: 2}
  no-attention-seed2: {seed: 2, network: {attention: none}}
  swinir: {network: {kind: swinir}, predict: {rate: 0.002}}
baselines: [bicubic, asds, ncsr, shipped]
evaluate: {degraded_inputs: [], sampling_steps: [1, 2, 4, 8]}
