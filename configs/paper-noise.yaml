# Noise in the sound at test time. Babble is six training utterances, unless it is given a source.
conditions:
  - clean
  - {noise: white, snr: [20, 10, 0, -10]}
  - {noise: babble, snr: [10, 0, -10]}
