description: The dynamic-weighting paper on its own corpus, CUAVE's connected digits from unseen speakers
include: paper-noise
corpus: {format: cuave}
vocabulary: [zero, one, two, three, four, five, six, seven, eight, nine]
splits: {by: speaker, count: 6}
video: {lda: 40}
train: {weight: {audio: 0.5, video: 0.5}}
decode: {penalty: -10}
methods: [audio, video, fixed, negative, inverse, plane, msp, mwsp, agreement, oracle]
static_weights: {step: 0.1}
