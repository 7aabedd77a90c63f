description: Your own recordings, from a CSV list
include: robust
corpus: {format: list}
# Most such corpora are small: too small to learn spliced or noisy lips, and helped by slightly changed copies.
video: {splice: null}
train:
  copies: [{video: [reshape, reshape], strength: 0.3}]
model:
  # Short words get fewer than eight states.
  states: {count: 8, every: 0.035, least: 3}
methods: [audio, video, fixed, plane, agreement]
