description: The strongest GRID recipe, with its grammar, spliced lips, mixtures and a hybrid video stream
include: [grid, robust]
# One known, still face gains from the finer DCT and from clean training clips, which `robust` gives up.
video: {front_end: dct, crop: {upright: false}, lda: 80, mllt: false, realign: 1}
model: {mixtures: 2}
train: {weight: {audio: 0.5, video: 0.5}, copies: []}
hybrid:
  video: {splice: {frames: 3, step: 0.12}}
decode:
  grammar: |
    $command = bin | lay | place | set;
    $colour = blue | green | red | white;
    $preposition = at | by | in | with;
    $letter = a | b | c | d | e | f | g | h | i | j | k | l | m | n | o | p | q | r | s | t | u | v | x | y | z;
    $digit = zero | one | two | three | four | five | six | seven | eight | nine;
    $adverb = again | now | please | soon;
    ( $command $colour $preposition $letter $digit $adverb )
methods: [audio, video, fixed, plane, agreement, oracle]
static_weights: null
