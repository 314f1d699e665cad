"""The dialog that previews and renders video effects."""
