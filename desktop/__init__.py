"""Eyes and hands behind one small protocol."""
