description: GRID sentences with a 51-word loop and no grammar, in noise and with a damaged picture
include: all-faults
corpus: {format: grid}
audio: {rate: 16000}
video: {lda: 40}
model:
  # Some words last under 80 ms, too short for eight states.
  states: {count: 8, every: 0.035, least: 3}
train: {weight: {audio: 0.5, video: 0.5}}
decode: {penalty: -15}
methods: [audio, video, fixed, negative, inverse, plane, msp, mwsp, agreement, oracle]
static_weights: {step: 0.1}
