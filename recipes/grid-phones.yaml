description: GRID sentences from phone models, with sound and lips, clean and in noise
# It recognises words under a loop. `--set decode.network=phones` counts phones, and `--set include=visemes` visemes.
include: [grid, robust]
model: {dictionary: grid.dic}
conditions:
  - clean
  - {noise: white, snr: [10, 0]}
  - {noise: babble, snr: 0}
methods: [audio, video, fixed, agreement]
static_weights: null
