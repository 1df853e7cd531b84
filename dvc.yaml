# The pipeline's only statement. In a stage's `meta`, `code` names the parts of the package that its result follows
# from; Prefect reads `flow`, `pool` and `always` (whether a flow runs it even when nothing changed).
# In every run, `check` writes to data/inputs the hashes of that code, and of the files that params.yaml names.
stages:
  check:
    cmd: python -m cldiff.stages check
    always_changed: true
    outs:
      - data/inputs: {persist: true, cache: false}
    meta: {flow: collect, always: true}

  crawl:
    foreach: ${sources}
    do:
      cmd: python -m cldiff.stages crawl ${key}
      deps: [data/inputs/code.crawl, "data/inputs/sources.${key}", "data/inputs/retries.crawl.${key}"]
      params: ["sources.${key}", collect]
      outs:
        - data/records/${key}: {persist: true}
      meta: &collecting
        code: [stages/collect.py, collect, images, bt601.py, settings.py]
        flow: collect
        always: true

  fetch:
    foreach: ${sources}
    do:
      cmd: python -m cldiff.stages fetch ${key}
      deps: [data/inputs/code.fetch, "data/records/${key}", "data/inputs/retries.fetch.${key}"]
      params: ["sources.${key}", collect]
      outs:
        - data/originals/${key}: {persist: true}
      meta: *collecting

  dedupe:
    cmd: python -m cldiff.stages dedupe
    deps: [data/inputs/code.dedupe, data/originals]
    params: [dedupe, sources]
    outs:
      - data/works
      - data/splits.jsonl: {persist: true, cache: false}
    meta:
      code: [stages/dedupe.py, dataset/select, collect, images, bt601.py, settings.py]
      flow: prepare

  augment:
    cmd: python -m cldiff.stages augment
    deps: [data/inputs/code.augment, data/works/works.jsonl]
    params: [augment]
    outs: [data/tiles]
    meta:
      code: [stages/augment.py, dataset/tiles, images, bt601.py, settings.py]
      flow: prepare

  pairs:
    foreach: ${scales}
    do:
      cmd: python -m cldiff.stages pairs ${item}
      deps: [data/inputs/code.pairs, data/tiles]
      params: [pairs]
      outs: ["data/pairs/x${item}"]
      meta:
        code: [stages/pairs.py, dataset/pairs, dataset/tiles, images/pixels.py, bt601.py, cubic.py, settings.py]
        flow: prepare

  train:
    matrix: {variant: "${variants}", scale: "${scales}"}
    cmd: python -m cldiff.stages train ${item.variant} ${item.scale}
    deps:
      - data/inputs/code.train
      - data/inputs/variants.${item.variant}-x${item.scale}
      - data/pairs/x${item.scale}
      - data/tiles
    params: [train, "variants.${item.variant}"]
    outs: ["data/models/${item.variant}-x${item.scale}"]
    plots:
      - data/plots/${item.variant}-x${item.scale}.training.json: {x: step, y: loss}
    meta:
      code: [stages/train.py, training, model, dataset/pairs, dataset/tiles/store.py, images/pixels.py,
             bt601.py, cubic.py, settings.py]
      flow: train
      pool: gpu

  evaluate:
    matrix: {variant: "${variants}", scale: "${scales}"}
    cmd: python -m cldiff.stages evaluate ${item.variant} ${item.scale}
    deps:
      - data/inputs/code.evaluate
      - data/inputs/evaluate
      - data/inputs/featured.${item.variant}
      - data/models/${item.variant}-x${item.scale}
      - data/pairs/x${item.scale}
      - data/tiles
    params: [evaluate]
    outs: ["data/scores/${item.variant}-x${item.scale}"]
    metrics: ["data/metrics/${item.variant}-x${item.scale}.json"]
    plots:
      - data/plots/${item.variant}-x${item.scale}.json: {template: bar_horizontal, x: psnr, y: image}
    meta: &scoring
      code: [stages/score.py, evaluation/scoring, evaluation/scores.py, methods, model, dataset/pairs, dataset/tiles,
             images, bt601.py, cubic.py, settings.py]
      flow: evaluate

  baseline:
    matrix: {method: "${baselines}", scale: "${scales}"}
    cmd: python -m cldiff.stages baseline ${item.method} ${item.scale}
    deps:
      - data/inputs/code.baseline
      - data/inputs/evaluate
      - data/inputs/baselines.${item.method}-x${item.scale}
      - data/pairs/x${item.scale}
      - data/tiles
    params: [evaluate]
    outs: ["data/scores/${item.method}-x${item.scale}"]
    metrics: ["data/metrics/${item.method}-x${item.scale}.json"]
    plots:
      - data/plots/${item.method}-x${item.scale}.json: {template: bar_horizontal, x: psnr, y: image}
    meta: *scoring

  checkpoint:
    foreach: ${checkpoints}
    do:
      cmd: python -m cldiff.stages checkpoint ${key}
      deps: [data/inputs/code.checkpoint, data/inputs/evaluate, "data/inputs/checkpoints.${key}", data/pairs, data/tiles]
      params: [evaluate]
      outs: ["data/scores/${key}"]
      metrics: ["data/metrics/${key}.json"]
      plots:
        - data/plots/${key}.json: {template: bar_horizontal, x: psnr, y: image}
      meta: *scoring

  report:
    cmd: python -m cldiff.stages report
    deps: [data/inputs/code.report, data/scores, data/tiles]
    params: [sources, variants, baselines, checkpoints, scales]
    outs: [data/report]
    meta:
      code: [stages/report.py, evaluation, methods, model, training, dataset/pairs, dataset/tiles, images,
             bt601.py, cubic.py, settings.py]
      flow: evaluate

  publish:
    cmd: python -m cldiff.stages publish
    deps: [data/inputs/code.publish, data/report, data/scores]
    params: [tracking]
    meta:
      code: [stages/publish.py, tracking, registry]
      flow: evaluate
      always: true

  summary:
    cmd: python -m cldiff.stages summary
    deps: [data/inputs, data/report]
    params: [sources, collect]
    meta: {flow: evaluate}
