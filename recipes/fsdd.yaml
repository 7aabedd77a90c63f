description: Isolated digits of the Free Spoken Digit Dataset, from an unseen speaker, sound only
include: robust
corpus: {format: fsdd}
splits: {by: speaker, count: 6}
audio: {rate: 8000}
video: null
decode: {network: isolated}
methods: [audio]
