# The best front ends, compensation and training for recordings unlike those of the training side. Include it last.
audio: {compensate: true}
video:
  front_end: motion
  crop: {upright: true}
  splice: {frames: 7, step: 0.04}
  lda: auto
  mllt: true
model: {mixtures: auto}
train:
  weight: auto
  copies: [{video: grain}]
  copies_for_new_speakers: [{video: [reshape, reshape, reshape, reshape], voice: 0.2}]
decode: {penalty: auto}
# Compensated Gaussians do not lean toward the states that sound like the noise.
fusion: {agreement: {leaning: 0}}
