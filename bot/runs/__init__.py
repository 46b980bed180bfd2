"""Work that a message asks for, from its record on disk to its last reply."""
