"""What the joint network is given of a recording, and how training changes that afresh each time."""
