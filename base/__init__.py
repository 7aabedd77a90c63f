"""What all folders share: errors, files, seeds, words, the registries of parts and the kernels' compiler."""
