# The pipeline's only statement. Prefect reads `meta`: the stage's flow, its work pool, and whether a flow always
# runs it. data/inputs links to the files that params.yaml names, so that DVC sees them change.
stages:
  check:
    cmd: python -m cldiff.stages check
    deps: [params.yaml, cldiff/config.py, cldiff/template, cldiff/workspace/inputs.py]
    outs:
      - data/inputs: {persist: true, cache: false}
    meta: {flow: collect, always: true}

  crawl:
    foreach: ${sources}
    do:
      cmd: python -m cldiff.stages crawl ${key}
      deps: [cldiff/collect, "data/inputs/sources.${key}.path", "data/inputs/sources.${key}.table"]
      params: ["sources.${key}", collect]
      outs:
        - data/records/${key}: {persist: true}
      meta: {flow: collect, always: true}

  fetch:
    foreach: ${sources}
    do:
      cmd: python -m cldiff.stages fetch ${key}
      deps: [cldiff/collect, "data/records/${key}"]
      params: ["sources.${key}", collect]
      outs:
        - data/originals/${key}: {persist: true}
      meta: {flow: collect, always: true}

  dedupe:
    cmd: python -m cldiff.stages dedupe
    deps:
      - cldiff/collect/records.py
      - cldiff/collect/settings.py
      - cldiff/dataset/select/credits.py
      - cldiff/dataset/select/duplicates.py
      - cldiff/dataset/select/fingerprint.py
      - cldiff/images/srgb.py
      - cldiff/dataset/select/ledger.py
      - cldiff/dataset/select/likeness.py
      - cldiff/dataset/select/matching.py
      - cldiff/dataset/select/originals.py
      - cldiff/dataset/select/quality.py
      - cldiff/dataset/select/review.html
      - cldiff/dataset/select/review.py
      - cldiff/dataset/select/settings.py
      - cldiff/dataset/select/split.py
      - cldiff/dataset/select/survey.py
      - cldiff/dataset/select/verdicts.py
      - cldiff/dataset/select/works.py
      - data/originals
    params: [dedupe, sources]
    outs:
      - data/works
      - data/splits.jsonl: {persist: true, cache: false}
    meta: {flow: prepare}

  augment:
    cmd: python -m cldiff.stages augment
    deps:
      - cldiff/dataset/tiles/augment.py
      - cldiff/dataset/tiles/bolden.py
      - cldiff/images/srgb.py
      - cldiff/dataset/tiles/filter.py
      - cldiff/dataset/tiles/settings.py
      - cldiff/dataset/tiles/store.py
      - data/works/works.jsonl
    params: [augment]
    outs: [data/tiles]
    meta: {flow: prepare}

  pairs:
    foreach: ${scales}
    do:
      cmd: python -m cldiff.stages pairs ${item}
      deps:
        - cldiff/dataset/pairs
        - cldiff/dataset/tiles/settings.py
        - cldiff/dataset/tiles/store.py
        - data/tiles
      params: [pairs]
      outs: ["data/pairs/x${item}"]
      meta: {flow: prepare}

  train:
    matrix: {variant: "${variants}", scale: "${scales}"}
    cmd: python -m cldiff.stages train ${item.variant} ${item.scale}
    deps:
      - cldiff/dataset/pairs
      - cldiff/dataset/tiles/store.py
      - cldiff/model
      - cldiff/training
      - data/inputs/variants.${item.variant}.start_from.x${item.scale}
      - data/pairs/x${item.scale}
      - data/tiles
    params: [train, "variants.${item.variant}"]
    outs: ["data/models/${item.variant}-x${item.scale}"]
    plots:
      - data/plots/${item.variant}-x${item.scale}.training.json: {x: step, y: loss}
    meta: {flow: train, pool: gpu}

  evaluate:
    matrix: {variant: "${variants}", scale: "${scales}"}
    cmd: python -m cldiff.stages evaluate ${item.variant} ${item.scale}
    deps:
      - cldiff/dataset/pairs
      - cldiff/dataset/tiles/store.py
      - cldiff/evaluation/scoring/evaluate.py
      - cldiff/evaluation/scoring/held_out.py
      - cldiff/evaluation/scoring/metrics.py
      - cldiff/evaluation/scoring/perceptual.py
      - cldiff/evaluation/scoring/pictures.py
      - cldiff/evaluation/scores.py
      - cldiff/evaluation/scoring/settings.py
      - cldiff/model/tensors.py
      - cldiff/model
      - data/inputs/evaluate.vgg_weights
      - data/inputs/variants.${item.variant}.featured
      - data/models/${item.variant}-x${item.scale}
      - data/pairs/x${item.scale}
      - data/tiles
    params: [evaluate]
    outs: ["data/scores/${item.variant}-x${item.scale}"]
    metrics: ["data/metrics/${item.variant}-x${item.scale}.json"]
    plots:
      - data/plots/${item.variant}-x${item.scale}.json: {template: bar_horizontal, x: psnr, y: image}
    meta: {flow: evaluate}

  baseline:
    matrix: {method: "${baselines}", scale: "${scales}"}
    cmd: python -m cldiff.stages baseline ${item.method} ${item.scale}
    deps:
      - cldiff/dataset/pairs
      - cldiff/dataset/tiles/store.py
      - cldiff/methods/baselines.py
      - cldiff/evaluation/scoring/evaluate.py
      - cldiff/evaluation/scoring/held_out.py
      - cldiff/evaluation/scoring/metrics.py
      - cldiff/evaluation/scoring/perceptual.py
      - cldiff/evaluation/scoring/pictures.py
      - cldiff/evaluation/scores.py
      - cldiff/evaluation/scoring/settings.py
      - cldiff/methods/sparse
      - cldiff/model/tensors.py
      - cldiff/model
      - data/inputs/baselines.${item.method}.x${item.scale}
      - data/inputs/evaluate.vgg_weights
      - data/pairs/x${item.scale}
      - data/tiles
    params: [evaluate]
    outs: ["data/scores/${item.method}-x${item.scale}"]
    metrics: ["data/metrics/${item.method}-x${item.scale}.json"]
    plots:
      - data/plots/${item.method}-x${item.scale}.json: {template: bar_horizontal, x: psnr, y: image}
    meta: {flow: evaluate}

  checkpoint:
    foreach: ${checkpoints}
    do:
      cmd: python -m cldiff.stages checkpoint ${key}
      deps:
        - ${item}
        - cldiff/dataset/pairs
        - cldiff/dataset/tiles/store.py
        - cldiff/methods/baselines.py
        - cldiff/methods/published.py
        - cldiff/evaluation/scoring/evaluate.py
        - cldiff/evaluation/scoring/held_out.py
        - cldiff/evaluation/scoring/metrics.py
        - cldiff/evaluation/scoring/perceptual.py
        - cldiff/evaluation/scoring/pictures.py
        - cldiff/evaluation/scores.py
        - cldiff/evaluation/scoring/settings.py
        - cldiff/methods/sparse
        - cldiff/model/tensors.py
        - cldiff/model
        - data/inputs/evaluate.vgg_weights
        - data/pairs
        - data/tiles
      params: [evaluate]
      outs: ["data/scores/${key}"]
      metrics: ["data/metrics/${key}.json"]
      plots:
        - data/plots/${key}.json: {template: bar_horizontal, x: psnr, y: image}
      meta: {flow: evaluate}

  report:
    cmd: python -m cldiff.stages report
    deps:
      - cldiff/dataset/pairs
      - cldiff/dataset/tiles/store.py
      - cldiff/methods/baselines.py
      - cldiff/evaluation/scoring/evaluate.py
      - cldiff/evaluation/scoring/held_out.py
      - cldiff/evaluation/scoring/metrics.py
      - cldiff/evaluation/scoring/pictures.py
      - cldiff/evaluation/report
      - cldiff/evaluation/scores.py
      - cldiff/evaluation/scoring/settings.py
      - cldiff/methods/sparse
      - cldiff/evaluation/statistics.py
      - cldiff/model/tensors.py
      - cldiff/model
      - cldiff/training/recipe.py
      - data/scores
      - data/tiles
    params: [sources, variants, baselines, checkpoints, scales]
    outs: [data/report]
    meta: {flow: evaluate}

  publish:
    cmd: python -m cldiff.stages publish
    deps: [cldiff/tracking, data/report, data/scores]
    params: [tracking]
    meta: {flow: evaluate, always: true}
