description: AN4's spelled words and numbers from unseen speakers, with triphones and its own language model
include: custom
# The corpus's folder holds the Kaldi folders train/ and test/, an4.dic and an4.lm.
corpus: {format: kaldi}
splits:
  train: "{corpus}/train/text"
  test: "{corpus}/test/text"
  # Two test words are not in the language model.
  unseen_words: score
video: null
model: {dictionary: "{corpus}/an4.dic", triphones: true}
decode: {language_model: "{corpus}/an4.lm"}
methods: [audio]
