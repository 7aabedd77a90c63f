# The paper's noise, bursts, and each fault of the video. Babble is six training utterances, unless
# it is given a source.
conditions:
  - clean
  - {noise: white, snr: [20, 10, 0, -10]}
  - {noise: babble, snr: [10, 0, -10]}
  - {noise: burst, snr: -5}
  - {video: [occlude, freeze, noise, jitter]}
  - {video: freeze, part: [0.33, 0.67]}
