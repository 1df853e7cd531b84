# The paper's method at a size that learns in about 45 minutes a variant on one core, scored on 64 px crops.
extends: paper
sources:
  paintings: {kind: folder, path: paintings}
augment: {tile: 64, tiles: 256, held_out: 64}
scales: [4]
train:
  network: {widths: [16, 32, 64], blocks: [1, 1, 2]}
  diffuse: {steps: 20000, batch: 8, patch: 16, rate: 0.003}
  optimizer: muon
  anneal: true
  validations: 8
variants:
  cldiff: {}
  no-attention: {network: {attention: none}}
  cldiff-seed1: {seed: 1}
  no-attention-seed1: {seed: 1, network: {attention: none}}
evaluate: {lpips: true, sampling_steps: [20, 50, 200, 2000]}
