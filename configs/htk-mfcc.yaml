# The MFCC_0_D_A_Z of HTK's tutorial, computed as HCopy computes it.
audio: {front_end: htk, coefficients: 13, filters: 26, window: 0.025}
