"""The panel for measuring motion, and what it draws on the picture."""
