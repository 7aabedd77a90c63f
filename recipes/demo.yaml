description: The cuave recipe on a small synthetic corpus that it makes itself; no download
include: cuave
corpus: {format: demo}
# The pictures are drawings of a mouth, with no face around it.
video: {mouth: frame}
conditions:
  - clean
  - {noise: white, snr: [20, 10, 0, -10]}
  - {noise: babble, snr: 10}
  - {video: freeze}
