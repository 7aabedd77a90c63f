# A network that takes all streams at once, and is trained in noise. It needs the extra `neural`. Include it last.
methods: [audio, video, agreement, joint]
