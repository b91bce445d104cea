# ./dev manual builds this.
site_name: nearfar
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2
use_directory_urls: false
hooks: [tools/reference.py]
strict: true
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
nav:
  - index.md
  - Install: install.md
  - Tutorials:
      - tutorials/anomalies.md
      - tutorials/series.md
      - tutorials/embeddings.md
      - tutorials/kit.md
  - Jobs:
      - dtw.md
      - measures.md
      - soft-dtw.md
      - vectors.md
      - pairs.md
      - sample.md
      - barcodes.md
      - search.md
      - matrix-profile.md
      - kmeans.md
      - medoids.md
      - paths.md
      - pca.md
      - embed.md
  - Using it:
      - python.md
      - frames.md
      - command.md
      - files.md
      - plots.md
      - estimators.md
      - distributed.md
      - c-api.md
      - drop-ins.md
      - switching.md
      - CHANGELOG.md
  - Reference:
      - reference/python.md
      - reference/command.md
      - reference/c.md
      - options.md
  - Internals:
      - benchmarks.md
      - architecture.md
      - internals/dtw.md
      - internals/vectors.md
      - internals/pairs.md
      - internals/sample.md
      - internals/barcodes.md
      - internals/search.md
      - internals/matrix-profile.md
      - internals/kmeans.md
      - internals/medoids.md
      - internals/paths.md
      - internals/pca.md
      - internals/embed.md
      - internals/distributed.md
      - development.md
