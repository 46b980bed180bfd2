"""Chat platforms behind one small protocol."""
