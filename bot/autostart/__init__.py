"""Having the system start Homehand, and start it again if it ends."""
