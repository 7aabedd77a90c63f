name: toy
description: ''
seed: 0
corpus:
  format: list
  path: list.csv
  labels: null
  exclude: []
  demo:
    speakers: 36
    repetitions: 3
frame_rate: 100.0
audio:
  files: null
  frame_rate: null
  deltas: true
  remove_mean: true
  front_end: mfcc
  rate: 16000
  coefficients: 13
  filters: 26
  window: 0.025
video:
  files: null
  frame_rate: null
  deltas: true
  remove_mean: true
  front_end: dct
  mouth: frame
  coefficients: 12
  splice: null
  lda: 6
  shrinkage: 0.0
  realign: 0
streams: {}
vocabulary: null
splits:
  by: speaker
  count: 3
  within: null
  train_limit: null
  unseen_words: refuse
model:
  states:
    count: 3
    every: null
    least: 3
  word_states: {}
  silence_states: 3
  mixtures: 1
  dictionary: null
  phone_states: 3
train:
  start: auto
  streams: joint
  weight: null
  passes: 2
  passes_per_split: 4
  variance_floor: 0.01
  beam: 1000.0
  conditions:
  - noise: clean
    snr: null
    source: null
    video: clean
    part: null
    name: null
decode:
  network: loop
  grammar: null
  penalty: -10.0
  beam: null
  weight: null
  window: 0.0
conditions:
- noise: clean
  snr: null
  source: null
  video: clean
  part: null
  name: null
- noise: babble
  snr: 0.0
  source: null
  video: clean
  part: null
  name: null
- noise: clean
  snr: null
  source: null
  video: freeze
  part:
  - 0.2
  - 0.5
  name: null
hybrid: {}
neural: null
methods:
- audio
- video
- fixed
- agreement
static_weights: null
