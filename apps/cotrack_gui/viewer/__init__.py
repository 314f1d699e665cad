"""The main window, from its widgets up to its menus."""
