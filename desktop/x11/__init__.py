"""The X11 back end. Importing anything in here loads Xlib."""
