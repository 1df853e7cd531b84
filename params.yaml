# Every setting of the pipeline. CLDiff's docs/pipeline.md explains each one.

sources:
  sample: {kind: sample}

collect:
  contact: null # your e-mail address or URL, sent in the User-Agent; Wikimedia asks for one
  gap: 1.5 # seconds between requests to one host
  timeout: 30
  retries: 4
  longest_wait: 900 # a longer Retry-After stops the source
  recheck_days: 30
  max_reply_mb: 50
  max_image_mb: 500
  max_archive_mb: 4000
  max_megapixels: 500
  private_hosts: []
  nonstrict_hosts: []

dedupe:
  min_side: 256
  min_sharpness: 0.55
  val: 0.05
  test: 0.1
  include: []
  exclude: []

augment:
  tile: 256
  tiles: 64
  native: 0.4
  bold: 0
  seals: 0.2
  recoloured: 0.1
  held_out: 512
  seed: 0

scales: [2, 4]

pairs:
  degraded: 1
  seed: 0

train:
  seed: 0
  start_from: null
  network:
    kind: refine
    widths: [24, 32]
    blocks: [1, 1]
    refiner: output
    refiner_widths: [16, 16]
    refiner_blocks: [1, 1]
    attention: energy
    sampling_steps: 2
    texture: 0.5
  predict: {steps: 300, batch: 8, patch: 32, rate: 0.003, candidates: 1}
  diffuse: {steps: 100, batch: 4, patch: 16, rate: 0.003}
  polish: {steps: 0, batch: 4, patch: 32, rate: 0.0015, perceptual: 2, fidelity: 0.35, adversarial: 1}
  colour: {steps: 0, batch: 12, patch: 32, rate: 0.004, candidates: 32}
  optimizer: muon
  anneal: true
  degraded: 0.5
  harsh: 0
  validations: 2
  compile: false

# Each variant is `train` with these changes, trained at each scale.
variants:
  cldiff: {}
  no-attention: {network: {attention: none}}

baselines: [bicubic]

checkpoints: {}

evaluate:
  degraded_inputs: [jpeg, scan]
  lpips: false
  vgg_weights: null
  sampling_steps: []
  batch: 8
  seed: 0

tracking:
  experiment: cldiff
  model: cldiff

schedule:
  cron: "0 3 * * 1"
  timezone: UTC
