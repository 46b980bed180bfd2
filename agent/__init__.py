"""Thinking: model adapters, the one loop, tools, the gate and the desktop operator."""
