"""The desktop operator: the one loop, with eyes and hands for tools."""
