# The paper's settings: pixel-space diffusion, T = 2000, L1 on the noise, Adam at 3e-6, batch 1, a million steps.
# It needs a GPU. The paper does not give the U-Net's size; these widths are SR3's.
extends: museums
augment: {tile: 512, tiles: 16, bold: 0, seals: 0, recoloured: 0}
scales: [2, 4]
train:
  network: {kind: pixel, widths: [64, 128, 256, 512, 1024], blocks: [1, 1, 1, 1, 3], sampling_steps: 2000, texture: 1}
  diffuse: {steps: 1000000, batch: 1, patch: 256, rate: 3.0e-6}
  colour: {steps: 0}
  optimizer: adam
  anneal: false
  degraded: 0
  harsh: 0
  validations: 100
variants:
  cldiff: {}
  no-attention: {network: {attention: none}}
evaluate: {degraded_inputs: []}
