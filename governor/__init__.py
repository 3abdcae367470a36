"""What fills the startup floor, who uses it, and what to do about it."""
