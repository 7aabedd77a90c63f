description: Your own recordings, from a CSV list
include: robust
corpus: {format: list}
model:
  # Short words get fewer than eight states.
  states: {count: 8, every: 0.035, least: 3}
methods: [audio, video, fixed, plane, agreement]
