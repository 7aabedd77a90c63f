description: GRID sentences with a 51-word loop and no grammar
corpus: {format: grid}
audio: {rate: 16000}
model:
  states: {count: 8, every: 0.035, least: 3}
conditions: [clean, {noise: white, snr: [0]}]
methods: [audio, video, fixed, negative, inverse, plane]
