"""Steps that apply to the features of any stream, such as derivatives and the LDA."""
