description: Your own recordings, from a CSV list
include: robust
corpus: {format: list}
# Most such corpora are small: too small to learn noisy lips, and helped by slightly changed copies.
video: {splice: auto}
train:
  copies: [{video: [reshape, reshape], strength: 0.3}]
model:
  # A word's states follow its length.
  states: {count: 16, every: 0.035, least: 3}
methods: [audio, video, fixed, plane, agreement]
