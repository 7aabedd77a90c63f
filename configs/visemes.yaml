# Recognise English phones, and score them as visemes. The recipe's dictionary must be in ARPAbet.
decode: {network: phones}
scoring: {map: visemes.txt}
