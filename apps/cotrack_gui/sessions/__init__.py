"""An open source with its work, and the threads that track and play it. Nothing here is a widget."""
