description: The neural-fusion paper on the letters in GRID's sentences
include: english-letters
corpus: {format: grid}
splits: {by: utterance, count: 5}
audio: {rate: 16000}
conditions:
  - clean
  - {noise: white, snr: [10, 0, -10, -20]}
