"""A face tracker for a speaker who sits still, in the middle of the picture.

avfuse run mine.yaml --plugin examples/face_tracker.py --set 'video.tracker={name: seated, size: 0.4}'
"""

from avfuse.api import face_tracker


@face_tracker("seated")
def seated(pictures, size=0.5, height=0.5):
    """size: the face's width, in widths of the picture. height: its centre's, in heights from the top."""
    rows, columns = pictures[0].shape
    return [(columns / 2, height * rows, size * columns)] * len(pictures)
