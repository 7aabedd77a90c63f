description: Isolated letters of AVLetters, on its stored MFCCs and mouth images
include: robust
corpus: {format: avletters}
splits: {by: repetition, count: 3}
frame_rate: 50
audio: {front_end: ready, remove_mean: true}
video: {mouth: frame}
decode: {network: isolated}
methods: [audio, video, fixed, negative, inverse, plane, agreement]
